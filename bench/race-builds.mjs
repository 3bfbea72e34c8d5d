// @ts-check
// Races the checkout that the argument names against this one, and prints the rows as JSON.
import { compareBuilds } from './builds.mjs';
import { loadRushlight } from './host.mjs';

console.log(JSON.stringify(await compareBuilds([loadRushlight(process.argv[2]), loadRushlight()])));
