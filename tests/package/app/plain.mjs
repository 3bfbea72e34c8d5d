// For a page or a module worker with no bundler.
import { settings } from './settings.mjs';
import { train } from './train.mjs';

const url = new URLSearchParams(location.search).get('library');
globalThis.report = Promise.all([import(url), import(url.replace('index.mjs', 'onnx.mjs'))]).then(
  ([rl, onnx]) => train(rl, onnx, settings(rl)),
);

if (typeof document === 'undefined') {
  globalThis.report.then(postMessage, (error) => postMessage(String(error)));
}
