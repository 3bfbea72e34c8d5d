// @ts-check
// The peer comparison in a page without cross-origin isolation, where every library has one thread.
import { withPage } from '../../tests/browser/harness.js';
import { useCores } from '../host.mjs';
import { aim, number, printSection, table, time } from '../markdown.mjs';
import { bundleForPage } from '../page.mjs';
import { patternFor, WORKLOADS } from '../workloads.js';

/** @param {string[]} args */
async function compareInPage([origin, pattern]) {
  const rl = await import(`${origin}/dist/browser/index.mjs`);
  const { comparePeers } = await import(`${origin}/build/bench/peers.js`);
  return comparePeers(rl, `${origin}/bench/node_modules`, pattern, Reflect.get(window, 'log'));
}

/**
 * @param {import('playwright-core').Page} page
 * @param {{url: string}} server
 */
async function measure(page, { url }) {
  await page.exposeFunction('log', console.error);
  const rows = [];
  for (const workload of WORKLOADS.filter(({ isOddSize }) => !isOddSize)) {
    await page.reload();
    const [{ name, ms, target, peers }] = await page.evaluate(compareInPage, [
      url,
      patternFor(workload),
    ]);
    const [best] = peers;
    rows.push([
      name,
      time(ms),
      `${best.name}, ${time(best.ms)}`,
      `**${number(best.ratio)}**`,
      aim(target, best.ratio >= target),
    ]);
  }
  printSection(
    'In Chromium',
    table(['Work', 'rushlight', 'Fastest peer', 'Ratio', 'Aim'], rows),
    `Chromium ${page.context().browser()?.version().split('.')[0]} may use both cores, but the page is not cross-origin isolated, so each library has one thread.`,
  );
}

useCores(2);
await bundleForPage('peers.js');
await withPage({}, measure);
