// @ts-check
// dist/browser: minified files for pages that have no bundler, and the workers' script.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { build } from 'esbuild';
import { ENTRIES, keepClassNames, optionsFor } from './common.mjs';

const FOLDER = 'dist/browser';

/** @type {import('esbuild').Plugin} */
const neighboursBeside = {
  name: 'neighbours-beside',
  setup(bundler) {
    const external = { path: './neighbours.mjs', external: true };
    bundler.onResolve({ filter: /\/neighbours\.mjs$/ }, () => external);
  },
};

/** Returns the graph of the modules that the entries reach. */
export async function bundleForBrowsers() {
  mkdirSync(FOLDER, { recursive: true });
  for (const name of readdirSync(FOLDER)) {
    if (!/^core-(simd128|relaxed)/.test(name)) rmSync(`${FOLDER}/${name}`, { recursive: true });
  }
  const options = { ...optionsFor('browser'), minify: true };
  const [{ metafile }] = await Promise.all([
    build({
      ...options,
      entryPoints: ENTRIES,
      outdir: FOLDER,
      outExtension: { '.js': '.mjs' },
      splitting: true,
      chunkNames: 'shared-[hash]',
      plugins: [keepClassNames, neighboursBeside],
      metafile: true,
    }),
    // One file, since it is served apart from the rest. It is sent the compiled core and starts no
    // workers, so it never fetches its neighbours.
    build({
      ...options,
      entryPoints: ['js/worker.ts'],
      outfile: `${FOLDER}/worker.mjs`,
      external: ['./core-*', './worker-text.mjs'],
      define: { ...options.define, 'import.meta.url': 'location.href' },
      plugins: [keepClassNames],
    }),
  ]);
  copyFileSync('js/runtime/neighbours.mjs', `${FOLDER}/neighbours.mjs`);
  // `make quick` builds no relaxed core, but a bundler must find the file.
  if (!existsSync(`${FOLDER}/core-relaxed.mjs`)) {
    writeFileSync(`${FOLDER}/core-relaxed.mjs`, "export { default } from './core-simd128.mjs';\n");
  }
  // A bundled page fetches the workers' script as a string, when a loader starts them.
  const worker = JSON.stringify(readFileSync(`${FOLDER}/worker.mjs`, 'utf8'));
  writeFileSync(`${FOLDER}/worker-text.mjs`, `export default ${worker};\n`);
  return metafile;
}
