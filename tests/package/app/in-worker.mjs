const worker = new Worker(`plain.mjs${location.search}`, { type: 'module' });
globalThis.report = new Promise((resolve, reject) => {
  worker.onmessage = ({ data }) => resolve(data);
  worker.onerror = reject;
});
