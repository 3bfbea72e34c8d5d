/** The core, gzipped, in base64. */
export function importCore(variant: 'simd128' | 'relaxed'): Promise<{ default: string }>;

/** The text of worker.mjs. */
export function importWorkerText(): Promise<{ default: string }>;

/** Where worker.mjs is. Vite and webpack copy it, and it is in place if nothing is bundled. */
export function workerFile(): URL;

/** Where index.mjs is, unless the library has been bundled. */
export function libraryUrl(): string | undefined;

/** An import that bundlers leave alone. */
export function importUrl(url: string): Promise<{ default?: unknown }>;
