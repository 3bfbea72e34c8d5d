// Every mention of another file in dist/browser. The build copies this file there as it is, so that
// its paths hold and a user's bundler reads it as written.

export const importCore = (variant) =>
  variant === 'relaxed' ? import('./core-relaxed.mjs') : import('./core-simd128.mjs');

export const importWorkerText = () => import('./worker-text.mjs');

export const workerFile = () => new URL('./worker.mjs', import.meta.url);

export const libraryUrl = () =>
  import.meta.url
    ?.match(/^https?:.*\/dist\/browser\/(?=neighbours\.mjs$)/)?.[0]
    .concat('index.mjs');

export const importUrl = (url) => import(/* webpackIgnore: true */ /* @vite-ignore */ url);
