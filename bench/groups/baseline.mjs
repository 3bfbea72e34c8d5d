// @ts-check
// This build against the one that BASELINE names, on each kind of host.
import { cpSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { withPage } from '../../tests/browser/harness.js';
import { measureApart, NODE_VERSION, oldNode, ROOT, useCores } from '../host.mjs';
import { aim, number, printSection, table } from '../markdown.mjs';
import { bundleForPage } from '../page.mjs';
import { geometricMean } from '../timing.js';

const MOST = 1.05;

/** @typedef {{name: string, ratio: number}[]} Rows */

/** @param {string} origin */
async function compareInPage(origin) {
  const { compareBuilds } = await import(`${origin}/build/bench/builds.mjs`);
  const folders = ['build/bench/baseline', 'dist/browser'];
  return compareBuilds(
    await Promise.all(folders.map((folder) => import(`${origin}/${folder}/index.mjs`))),
  );
}

/** @param {string} baseline */
async function inChromium(baseline) {
  useCores(2);
  cpSync(join(baseline, 'dist/browser'), `${ROOT}build/bench/baseline`, { recursive: true });
  await bundleForPage('builds.mjs');
  /** @type {(page: import('playwright-core').Page, server: {url: string}) => Promise<Rows>} */
  const measure = (page, { url }) => page.evaluate(compareInPage, url);
  return withPage({}, measure);
}

/**
 * @param {string} host
 * @param {Rows} rows
 */
function summary(host, rows) {
  const sorted = rows.toSorted((a, b) => b.ratio - a.ratio);
  const slowest = sorted.filter(({ ratio }, i) => i === 0 || ratio > MOST);
  return [
    host,
    number(geometricMean(rows.map(({ ratio }) => ratio))),
    slowest.map(({ name, ratio }) => `${name}: ${number(ratio)}`).join('; '),
    aim(MOST, sorted[0].ratio <= MOST),
  ];
}

if (process.env.BASELINE) {
  const baseline = resolve(process.env.BASELINE);
  const node20 = oldNode();
  const lines = [
    summary(NODE_VERSION, measureApart('race-builds.mjs', [baseline])),
    ...(node20 ? [summary('Node 20', measureApart('race-builds.mjs', [baseline], node20))] : []),
    summary('Chromium', await inChromium(baseline)),
  ];
  printSection(
    'Beside the last release',
    "This build's time over that one's, on the work of the WebAssembly comparison and on the training steps that both can run.",
    table(['Host', 'Mean', 'Slowest', 'Aim for the slowest'], lines),
  );
} else {
  console.error('BASELINE names no checkout, so there is nothing to compare with.');
}
