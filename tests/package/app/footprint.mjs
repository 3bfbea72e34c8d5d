// Prints what using the library leaves on the process, and whether import and require agree.
import { createRequire } from 'node:module';

const footprint = () => [
  ...process.eventNames().map((name) => `${String(name)} ${process.listenerCount(name)}`),
  ...Reflect.ownKeys(globalThis).map(String),
];

const before = footprint();
const rl = await import('rushlight');
await rl.init({ threads: 2 });
rl.ones(2).add(1);
const added = footprint().filter((item) => !before.includes(item));

const required = createRequire(import.meta.url)('rushlight');
const names = new Set([...Object.keys(rl), ...Object.keys(required)]);
const different = [...names].filter((name) => rl[name] !== required[name]);
console.log(JSON.stringify({ added, different }));
