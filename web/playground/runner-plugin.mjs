// @ts-check
// A sandbox has no origin, so it cannot import from a plain static host. The page fetches one script
// that holds everything, and hands it over as text.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const ID = 'virtual:runner';
const SERVED_AT = '/sandbox-runner.js';

async function bundle() {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('sandbox/runner.ts', import.meta.url))],
    bundle: true,
    write: false,
    format: 'iife',
    target: 'es2022',
    minifyWhitespace: true,
    keepNames: true,
    define: { 'import.meta.url': 'location.href' },
  });
  return outputFiles[0].text;
}

/** @type {import('vite').Plugin} */
export const runner = {
  name: 'runner',
  resolveId: (id) => (id === ID ? `\0${ID}` : null),
  async load(id) {
    if (id !== `\0${ID}`) return null;
    if (this.environment.mode === 'dev') return `export default '${SERVED_AT}';`;
    const file = this.emitFile({ type: 'asset', name: 'runner.js', source: await bundle() });
    return `export default import.meta.ROLLUP_FILE_URL_${file};`;
  },
  configureServer({ middlewares }) {
    middlewares.use(SERVED_AT, (_, response, next) => {
      bundle().then((text) => response.end(text), next);
    });
  },
};
