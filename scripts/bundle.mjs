// Bundles js/ for Node and for browsers. An import of './x' finds x.node.ts or x.browser.ts first.
import { readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

const shared = {
  entryPoints: ['js/index.ts'],
  bundle: true,
  target: 'es2022',
  external: ['./core-simd128.*', './core-relaxed.*'],
  define: { RUSHLIGHT_VERSION: JSON.stringify(version) },
};

const browser = await build({
  ...shared,
  format: 'esm',
  platform: 'browser',
  resolveExtensions: ['.browser.ts', '.ts', '.js'],
  outfile: 'dist/browser/index.mjs',
  metafile: true,
});

await build({
  ...shared,
  format: 'cjs',
  platform: 'node',
  resolveExtensions: ['.node.ts', '.ts', '.js'],
  outfile: 'dist/node/index.js',
});

// Node's ESM entry re-exports the CommonJS one, so that both share one instance.
const names = Object.values(browser.metafile.outputs)[0].exports;
writeFileSync(
  'dist/node/index.mjs',
  `import rl from './index.js';
const { ${names.map((name) => `${name}: _${name}`).join(', ')} } = rl;
export { ${names.map((name) => `_${name} as ${name}`).join(', ')} };
`,
);
