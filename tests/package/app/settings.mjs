// A page takes its settings from its query, and keeps the whole library from being shaken out.
export function settings(rl) {
  globalThis.library = rl;
  const query = new URLSearchParams(location.search);
  return {
    dataset: query.get('dataset'),
    threads: crossOriginIsolated ? 2 : 1,
    numWorkers: Number(query.get('workers') ?? 1),
    relaxedSimd: query.has('relaxedSimd') ? query.get('relaxedSimd') === 'true' : undefined,
    workerUrl: query.get('workerUrl') ?? undefined,
  };
}
