// @ts-check
import { readFileSync } from 'node:fs';

/** The package's entries, by the name of their files in dist/. */
export const ENTRIES = { index: 'js/index.ts', onnx: 'js/onnx/index.ts' };

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

/**
 * The profiler and error messages show class names, which bundlers change. esbuild's keepNames
 * would also name every closure, each time that it is made.
 * @type {import('esbuild').Plugin}
 */
export const keepClassNames = {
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

/**
 * An import of './x' finds x.node.ts or x.browser.ts first.
 * @param {'node' | 'browser'} platform
 * @returns {import('esbuild').BuildOptions}
 */
export const optionsFor = (platform) => ({
  bundle: true,
  platform,
  format: platform === 'node' ? 'cjs' : 'esm',
  target: 'es2022',
  resolveExtensions: [`.${platform}.ts`, '.ts', '.js'],
  define: { RUSHLIGHT_VERSION: JSON.stringify(version) },
  logLevel: 'warning',
});
