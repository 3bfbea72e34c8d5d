// Bundles js/ for Node and for browsers. An import of './x' finds x.node.ts or x.browser.ts first.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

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

// A user's bundle in ES module format has no `require` for Node's own modules.
const preferGetBuiltinModule = (text) =>
  text.replace(/\brequire\(("node:[\w/]+")\)/g, '(process.getBuiltinModule?.($1) ?? $&)');

async function bundleForBrowsers(entry, options) {
  const { outputFiles, metafile } = await build({
    ...shared,
    entryPoints: [entry],
    format: 'esm',
    platform: 'browser',
    resolveExtensions: ['.browser.ts', '.ts', '.js'],
    minify: true,
    charset: 'ascii',
    write: false,
    metafile: true,
    ...options,
  });
  const text = hideRunTimeImports(outputFiles[0].text);
  return { text, names: Object.values(metafile.outputs)[0].exports };
}

const [library, worker, forNode] = await Promise.all([
  bundleForBrowsers(LIBRARY, {
    external: ['./core.mjs', './core-rest.mjs', './worker-text.mjs'],
    plugins: [keepClassNames],
  }),
  bundleForBrowsers('js/data/workers/worker-entry.ts', {
    plugins: [keepClassNames, noNeighbours],
    // Keeps a bundler that is pointed at the worker file from following it back to itself.
    define: { ...shared.define, 'import.meta.url': 'location.href' },
  }),
  build({
    ...shared,
    entryPoints: [LIBRARY],
    external: ['./core-simd128.*', './core-relaxed.*'],
    format: 'cjs',
    platform: 'node',
    resolveExtensions: ['.node.ts', '.ts', '.js'],
    inject: ['js/runtime/text-codecs.node.ts'],
    // Less text loads sooner. Names and short lines stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    write: false,
  }),
]);

for (const folder of ['dist/browser', 'dist/node']) mkdirSync(folder, { recursive: true });
writeFileSync('dist/browser/index.mjs', library.text);
writeFileSync('dist/browser/worker.mjs', worker.text);
// The same script as a string, which a bundled page fetches when a loader starts workers.
writeFileSync('dist/browser/worker-text.mjs', `export default ${JSON.stringify(worker.text)};\n`);

writeFileSync(
  'dist/node/index.js',
  preferGetBuiltinModule(hideRunTimeImports(forNode.outputFiles[0].text)),
);
writeFileSync(
  'dist/node/loader-worker.js',
  "require('./index.js').data.fromModule[Symbol.for('rushlight.serveLoader')]();\n",
);

// Node's ESM entry re-exports the CommonJS one, so that both share one instance. It goes through
// a small file, because Node scans any CommonJS file that is imported, which takes longer than loading it.
writeFileSync('dist/node/bridge.js', "exports.rl = require('./index.js');\n");
const { names } = library;
writeFileSync(
  'dist/node/index.mjs',
  `import { rl } from './bridge.js';
const { ${names.map((name) => `${name}: _${name}`).join(', ')} } = rl;
export { ${names.map((name) => `_${name} as ${name}`).join(', ')} };
`,
);

const notices = ['fflate', 'lzma1'].map(
  (name) =>
    `The bundles contain part of ${name}.\n\n${readFileSync(`node_modules/${name}/LICENSE`)}`,
);
writeFileSync('dist/NOTICE', notices.join('\n\n'));
