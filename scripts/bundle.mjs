// @ts-check
// Bundles js/ into dist/. docs/architecture.md lists what is made, and for whom.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { bundleForBrowsers } from './bundle/browser.mjs';
import { writeModules } from './bundle/modules.mjs';
import { bundleForNode } from './bundle/node.mjs';

const graph = await bundleForBrowsers();
await Promise.all([writeModules(graph), bundleForNode(graph)]);

const packages = Object.keys(graph.inputs).flatMap(
  (file) => file.match(/^node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? [],
);
const notices = [...new Set(packages)].map((name) => {
  const folder = `node_modules/${name}`;
  const file = readdirSync(folder).find((entry) => /^licen[sc]e/i.test(entry));
  if (!file) throw new Error(`${name} is bundled, but has no licence file to quote`);
  return `The bundles contain part of ${name}.\n\n${readFileSync(`${folder}/${file}`)}`;
});
writeFileSync('dist/NOTICE', notices.join('\n\n'));
