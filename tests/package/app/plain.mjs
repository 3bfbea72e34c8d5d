// For a page or a module worker with no bundler.
import { settings } from './settings.mjs';
import { train } from './train.mjs';

const url = new URLSearchParams(location.search).get('library');
globalThis.report = import(url).then((rl) => train(rl, settings(rl)));

if (typeof document === 'undefined') {
  globalThis.report.then(postMessage, (error) => postMessage(String(error)));
}
