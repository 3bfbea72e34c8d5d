import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';
import { runner } from './playground/runner-plugin.mjs';

/** @param {string} name */
const path = (name) => fileURLToPath(new URL(name, import.meta.url));

const PAGES = ['index', 'manual', 'playground', 'teach', 'train', 'views', 'debug'];

// With these the core can use threads. Without them it runs on one.
const headers = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/**
 * Replaces `<!-- shell:NAME -->` with shell/NAME.html, and marks the link to the current page.
 * @type {import('vite').Plugin}
 */
const shell = {
  name: 'shell',
  transformIndexHtml: {
    order: 'pre',
    handler: (html, page) =>
      html
        .replace(/<!-- shell:(\w+) -->/g, (_, name) =>
          readFileSync(path(`shell/${name}.html`), 'utf8'),
        )
        .replace(`<a href=".${page.path}"`, '$& aria-current="page"'),
  },
};

// In a file of its own, the library can tell its stack frames from ours in reports.
/** @param {string} id */
const manualChunks = (id) => (id.includes('dist/browser/modules/') ? 'rushlight' : undefined);

export default defineConfig({
  base: './',
  appType: 'mpa',
  plugins: [shell, runner],
  server: { headers },
  preview: { headers },
  // Only workers import these, and the dev server's scan of the pages does not look there.
  optimizeDeps: { include: ['idb-keyval', '@huggingface/tokenizers'] },
  worker: { format: 'es', rollupOptions: { output: { manualChunks } } },
  esbuild: { minifyIdentifiers: false },
  build: {
    target: 'es2022',
    outDir: path('../build/web'),
    emptyOutDir: true,
    // Debug reads these to name the line that made an infinity.
    sourcemap: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    rollupOptions: { input: PAGES.map((page) => path(`${page}.html`)), output: { manualChunks } },
  },
});
