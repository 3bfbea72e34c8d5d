// @ts-check
// dist/node: a CommonJS file for each entry, which Jest can load, and the `rushlight` command.
import { chmodSync, writeFileSync } from 'node:fs';
import { posix, relative, sep } from 'node:path';
import { build } from 'esbuild';
import { ENTRIES, keepClassNames, optionsFor } from './common.mjs';

const FOLDER = 'dist/node';

const OPTIONS = {
  ...optionsFor('node'),
  external: ['./core-simd128.js', './core-relaxed.js'],
  inject: ['js/runtime/text-codecs.node.ts'],
};

/**
 * A user's bundle in ES module format has no `require` for Node's own modules.
 * @type {import('esbuild').Plugin}
 */
const builtins = {
  name: 'builtins',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:/ }, ({ path, namespace }) =>
      namespace === 'builtin' ? { path, external: true } : { path, namespace: 'builtin' },
    );
    bundler.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule?.('${path}') ?? require('${path}');`,
    }));
  },
};

/**
 * Takes the modules outside `folder` from index.js, so that there is one runtime, and adds their
 * paths to `shared`.
 * @param {string} folder
 * @param {Set<string>} shared
 * @returns {import('esbuild').Plugin}
 */
const shareWithIndex = (folder, shared) => ({
  name: 'share-with-index',
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path, resolveDir, namespace }) => {
      if (namespace === 'shared') return { path, external: true };
      const target = posix.join(relative('.', resolveDir).replaceAll(sep, '/'), path);
      const isOwn = `${target}/`.startsWith(`${folder}/`) || target.endsWith('text-codecs.node.ts');
      if (isOwn || !target.startsWith('js/')) return;
      shared.add(target);
      return { path: target, namespace: 'shared' };
    });
    bundler.onLoad({ filter: /./, namespace: 'shared' }, ({ path }) => ({
      contents: `module.exports = require('./index.js')[Symbol.for('rushlight.shared')]['${path}'];`,
    }));
  },
});

/**
 * @param {keyof typeof ENTRIES} name
 * @param {string[]} shared The modules to offer to other entries.
 * @param {import('esbuild').Plugin[]} plugins
 */
function bundleEntry(name, shared, plugins) {
  const contents = `
    import { commonJsExports } from './js/common-js';
    import * as entry from './${ENTRIES[name]}';
    ${shared.map((path, i) => `import * as shared${i} from './${path}';`).join('\n')}
    module.exports = commonJsExports(entry, {${shared.map((path, i) => `'${path}': shared${i}`)}});`;
  return build({
    ...OPTIONS,
    stdin: { contents, resolveDir: '.' },
    outfile: `${FOLDER}/${name}.js`,
    banner: { js: '"use strict";' },
    plugins: [keepClassNames, builtins, ...plugins],
  });
}

/**
 * The ES module re-exports the CommonJS one, so that both are one instance. It goes through a small
 * file, because Node scans any CommonJS file that is imported, which takes longer than loading it.
 * @param {string} name
 * @param {string[]} exports
 */
function writeEsModule(name, exports) {
  writeFileSync(`${FOLDER}/${name}-bridge.js`, `exports.entry = require('./${name}.js');\n`);
  writeFileSync(
    `${FOLDER}/${name}.mjs`,
    `import { entry } from './${name}-bridge.js';
const { ${exports.map((key) => `${key}: _${key}`).join(', ')} } = entry;
export { ${exports.map((key) => `_${key} as ${key}`).join(', ')} };
`,
  );
}

/** @param {import('esbuild').Metafile} graph The browser build's, whose entries export the same. */
export async function bundleForNode(graph) {
  /** @type {Set<string>} */
  const shared = new Set();
  await bundleEntry('onnx', [], [shareWithIndex('js/onnx', shared)]);
  await bundleEntry('index', [...shared].sort(), []);
  for (const name of Object.keys(ENTRIES)) {
    writeEsModule(name, graph.outputs[`dist/browser/${name}.mjs`].exports);
  }
  writeFileSync(
    `${FOLDER}/loader-worker.js`,
    "require('./index.js').data.fromModule[Symbol.for('rushlight.serveLoader')]();\n",
  );
  await build({
    ...OPTIONS,
    entryPoints: ['js/cli/main.ts'],
    outfile: `${FOLDER}/cli.js`,
    banner: { js: '#!/usr/bin/env node' },
  });
  chmodSync(`${FOLDER}/cli.js`, 0o755);
}
