// @ts-check
// dist/browser/modules: a file for each module of js/, so that a user's bundler can leave out those
// that a page does not use.
import { readFileSync, writeFileSync } from 'node:fs';
import { posix, relative, sep } from 'node:path';
import { build } from 'esbuild';
import { keepClassNames, optionsFor } from './common.mjs';

/** @typedef {import('esbuild').Metafile} Graph */

const FOLDER = 'dist/browser/modules';

/** @param {string} file */
const isModule = (file) => /^js\/.*\.ts$/.test(file);

/** @param {string} file */
const outputOf = (file) => posix.relative('js', file).replace(/\.ts$/, '.mjs');

/**
 * Leaves imports of our own modules as imports. Other packages are bundled into their importers.
 * @param {Graph} graph
 * @returns {import('esbuild').Plugin}
 */
const keepImports = (graph) => ({
  name: 'keep-imports',
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path, importer, kind }) => {
      const from = relative('.', importer).replaceAll(sep, '/');
      if (!isModule(from) || kind === 'require-call') return;
      /** @param {string} output */
      const link = (output) => ({
        path: `./${posix.relative(posix.dirname(outputOf(from)), output)}`,
        external: true,
      });
      if (path.endsWith('/neighbours.mjs')) return link('../neighbours.mjs');
      const target = graph.inputs[from].imports.find(({ original }) => original === path)?.path;
      return target && isModule(target) ? link(outputOf(target)) : undefined;
    });
  },
});

/**
 * The modules that must run even if none of their exports is used: those that are imported for
 * their effect or add members to Tensor, and the index files through which they are reached.
 * @param {Graph} graph
 * @param {string[]} files
 */
const withEffects = (graph, files) =>
  files.flatMap((file) => {
    const source = readFileSync(file, 'utf8');
    const imported = graph.inputs[file].imports
      .filter(({ original }) => source.includes(`import '${original}';`))
      .map(({ path }) => path);
    const runs = file.endsWith('/index.ts') || /^defineMembers\(/m.test(source);
    return runs ? [file, ...imported] : imported;
  });

/** @param {Graph} graph */
export async function writeModules(graph) {
  const files = Object.keys(graph.inputs).filter(isModule);
  await build({
    ...optionsFor('browser'),
    entryPoints: files,
    outbase: 'js',
    outdir: FOLDER,
    outExtension: { '.js': '.mjs' },
    plugins: [keepClassNames, keepImports(graph)],
  });
  const sideEffects = [...new Set(withEffects(graph, files))].map((file) => `./${outputOf(file)}`);
  writeFileSync(`${FOLDER}/package.json`, JSON.stringify({ type: 'module', sideEffects }, null, 2));
}
