// Bundles js/ for Node and for browsers. An import of './x' finds x.node.ts or x.browser.ts first.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { bundleForNode } from './bundle-node.mjs';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

const LIBRARY = 'js/data/workers/library-entry.ts';

const shared = {
  bundle: true,
  target: 'es2022',
  define: { RUSHLIGHT_VERSION: JSON.stringify(version) },
};

// The profiler and error messages show class names. esbuild's keepNames would also name every
// closure, each time that it is made.
const keepClassNames = {
  name: 'keep-class-names',
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      const classes = source.matchAll(/^(?:export )?(?:abstract )?class (\w+)/gm);
      const namings = Array.from(
        classes,
        ([, name]) => `Object.defineProperty(${name}, 'name', { value: '${name}' });`,
      );
      return { contents: [source, ...namings].join('\n'), loader: 'ts' };
    });
  },
};

// A worker is sent the compiled core and starts no workers, so it does without the files beside it.
const noNeighbours = {
  name: 'no-neighbours',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/(core|core-rest|worker-text)\.mjs$/ }, () => ({
      path: 'neighbour',
      namespace: 'absent',
    }));
    bundler.onLoad({ filter: /./, namespace: 'absent' }, () => ({
      contents: "throw new Error('rushlight: this is not available inside a loader\\'s worker');",
    }));
  },
};

const IGNORE = '/* webpackIgnore: true */ /* @vite-ignore */';

// esbuild drops the comments that tell the user's bundler to leave a run-time import alone.
const hideRunTimeImports = (text) => text.replace(/\bimport\((?=[\w$]+\))/g, `import(${IGNORE} `);

async function bundleForBrowsers(entry, options) {
  const { outputFiles } = await build({
    ...shared,
    entryPoints: [entry],
    format: 'esm',
    platform: 'browser',
    resolveExtensions: ['.browser.ts', '.ts', '.js'],
    minify: true,
    charset: 'ascii',
    write: false,
    ...options,
  });
  return hideRunTimeImports(outputFiles[0].text);
}

const [library, worker] = await Promise.all([
  bundleForBrowsers(LIBRARY, {
    external: ['./core.mjs', './core-rest.mjs', './worker-text.mjs'],
    plugins: [keepClassNames],
  }),
  bundleForBrowsers('js/data/workers/worker-entry.ts', {
    plugins: [keepClassNames, noNeighbours],
    // Keeps a bundler that is pointed at the worker file from following it back to itself.
    define: { ...shared.define, 'import.meta.url': 'location.href' },
  }),
]);

for (const folder of ['dist/browser', 'dist/node']) mkdirSync(folder, { recursive: true });
writeFileSync('dist/browser/index.mjs', library);
writeFileSync('dist/browser/worker.mjs', worker);
// The same script as a string, which a bundled page fetches when a loader starts workers.
writeFileSync('dist/browser/worker-text.mjs', `export default ${JSON.stringify(worker)};\n`);

await bundleForNode(LIBRARY, { ...shared, plugins: [keepClassNames] }, hideRunTimeImports);

const notices = ['fflate', 'lzma1'].map(
  (name) =>
    `The bundles contain part of ${name}.\n\n${readFileSync(`node_modules/${name}/LICENSE`)}`,
);
writeFileSync('dist/NOTICE', notices.join('\n\n'));
