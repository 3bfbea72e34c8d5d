// Runs the programs in bench/groups, or those named as arguments. Each prints Markdown sections, which
// replace those with the same titles in docs/benchmarks.md.
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { useCores } from './host.mjs';

const PAGE = 'docs/benchmarks.md';
const { CURRENT_NODE = process.execPath } = process.env;

const sectionsOf = (text) => text.split(/^(?=## )/m).map((section) => section.trim());
const titleOf = (section) => section.split('\n', 1)[0];

/** A section with a new title goes before the last one, which is the method. */
function splice(page, printed) {
  const sections = sectionsOf(page);
  for (const section of sectionsOf(printed).filter((text) => text.startsWith('## '))) {
    const place = sections.findIndex((old) => titleOf(old) === titleOf(section));
    if (place < 0) sections.splice(-1, 0, section);
    else sections[place] = section;
  }
  return `${sections.join('\n\n')}\n`;
}

function refuse(message) {
  console.error(message);
  process.exit(1);
}

if (Number.parseInt(execFileSync(CURRENT_NODE, ['-p', 'process.versions.node']), 10) < 24) {
  refuse("The benchmark needs Node 24 or newer: run it on one, or set CURRENT_NODE to one's path.");
}

const known = readdirSync('bench/groups').map((file) => file.replace(/\.mjs$/, ''));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = chosen.find((name) => !known.includes(name));
if (unknown) refuse(`There is no group '${unknown}'; the groups are ${known.join(', ')}.`);

useCores(1);
const failed = [];
for (const name of chosen) {
  const start = performance.now();
  const { status, stdout } = spawnSync(CURRENT_NODE, [`bench/groups/${name}.mjs`], {
    stdio: ['ignore', 'pipe', 'inherit'],
    encoding: 'utf8',
  });
  if (status === 0) writeFileSync(PAGE, splice(readFileSync(PAGE, 'utf8'), stdout));
  else failed.push(name);
  console.error(`== ${name} took ${Math.round((performance.now() - start) / 1000)} s`);
}
if (failed.length) refuse(`These groups failed, and their sections are unchanged: ${failed}`);
