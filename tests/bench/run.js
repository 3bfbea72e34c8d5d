// Takes the measurements and rewrites docs/benchmarks.md. With group names as arguments it takes only
// those, and reuses the others from build/bench.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { chart } from './chart.js';
import { report } from './report.js';
import { patternFor, WORKLOADS } from './workloads.js';

const {
  CURRENT_NODE = process.execPath,
  OLD_NODE = process.execPath,
  PYTHON = 'python3',
} = process.env;

const versionOf = (node) =>
  Number.parseInt(execFileSync(node, ['-p', 'process.versions.node']), 10);
const succeeds = (program, ...args) => spawnSync(program, args).status === 0;
const pin = (cores) => (succeeds('taskset', '-c', cores, 'true') ? ['taskset', '-c', cores] : []);

function readJson([program, ...args], input) {
  const output = execFileSync(program, args, {
    input,
    stdio: ['pipe', 'pipe', 'inherit'],
    encoding: 'utf8',
  });
  return JSON.parse(output.trim().split('\n').at(-1));
}

const measure = (cores, node, ...args) =>
  readJson([...pin(cores), node, 'tests/bench/measure.js', ...args]);

// Each workload gets a new process, since what ran before can leave a peer slower than it need be.
const GROUPS = {
  peers: () => WORKLOADS.flatMap((work) => measure('0', CURRENT_NODE, 'peers', patternFor(work))),
  oldNode: () =>
    versionOf(OLD_NODE) === 20 && measure('0', OLD_NODE, 'peers', '^matmul \\d+x\\d+$'),
  chromium: () => succeeds('chromium', '--version') && measure('0,1', CURRENT_NODE, 'chromium'),
  native: () =>
    succeeds(PYTHON, '-c', 'import torch') &&
    readJson([...pin('0'), PYTHON, 'tests/bench/native.py'], JSON.stringify(WORKLOADS)),
  fma: () => measure('0', CURRENT_NODE, 'fma'),
  threads: () => measure('0,1', CURRENT_NODE, 'threads'),
  overheads: () => measure('0', CURRENT_NODE, 'overheads'),
  loader: () => measure('0,1', CURRENT_NODE, 'loader'),
  examples: () => measure('0', CURRENT_NODE, 'examples'),
};

if (versionOf(CURRENT_NODE) < 22) {
  console.error(
    "The benchmark needs relaxed SIMD: run it on a current Node, or set CURRENT_NODE to one's path.",
  );
  process.exit(1);
}

mkdirSync('build/bench', { recursive: true });
const chosen = process.argv.slice(2);
const results = {};
for (const [name, take] of Object.entries(GROUPS)) {
  const file = `build/bench/${name}.json`;
  if (chosen.length === 0 || chosen.includes(name) || !existsSync(file)) {
    console.error(`== ${name}`);
    writeFileSync(file, JSON.stringify(take()));
  }
  results[name] = JSON.parse(readFileSync(file, 'utf8'));
}

const { packages } = JSON.parse(readFileSync('tests/bench/package-lock.json', 'utf8'));
const setting = {
  cpu: cpus()[0].model.trim(),
  node: versionOf(CURRENT_NODE),
  peerVersions: Object.keys(packages[''].dependencies).map(
    (name) => `${name} ${packages[`node_modules/${name}`].version}`,
  ),
};
writeFileSync(
  'docs/images/benchmarks.svg',
  chart(results.peers.filter(({ isOddSize }) => !isOddSize)),
);
writeFileSync('docs/benchmarks.md', report(results, setting));
console.error('Wrote docs/benchmarks.md');
