// @ts-check
// Prints the table of ONNX operators as Markdown. With --write, it replaces the end of docs/onnx.md.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { build } from 'esbuild';

const PAGE = 'docs/onnx.md';
const HEADING = '| Family | Operators |\n| --- | --- |\n';

/** @type {import('esbuild').Plugin} The built library stands in for its sources. */
const useBuiltLibrary = {
  name: 'use-built-library',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\./ }, ({ path, resolveDir }) => {
      const isOurs = new URL(path, `file://${resolveDir}/`).pathname.includes('/js/onnx/');
      return isOurs ? undefined : { path: 'rushlight', external: true };
    });
  },
};

const { outputFiles } = await build({
  entryPoints: ['js/onnx/operators/index.ts'],
  bundle: true,
  platform: 'node',
  write: false,
  plugins: [useBuiltLibrary],
});
const module = { exports: { FAMILIES: {} } };
new Function('module', 'require', outputFiles[0].text)(module, createRequire(import.meta.url));

/** @param {[string, {since?: number}]} entry */
const describe = ([name, { since }]) => `\`${name}\`${since ? ` (${since})` : ''}`;

const rows = Object.entries(module.exports.FAMILIES).map(
  ([family, operators]) =>
    `| ${family} | ${Object.entries(operators).map(describe).join(', ')} |\n`,
);
const table = HEADING + rows.join('');
if (process.argv.includes('--write'))
  writeFileSync(PAGE, readFileSync(PAGE, 'utf8').split(HEADING)[0] + table);
else process.stdout.write(table);
