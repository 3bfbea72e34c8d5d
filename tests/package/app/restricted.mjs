import dataset from './public/dataset.mjs';
import { train } from './train.mjs';

/** For hosts with no import() and no workers: what `init` says with no core, and then a run with one. */
export async function trainRestricted(rl, onnx, wasm) {
  const refusal = await rl.init().then(() => 'it started', String);
  const options = { dataset, numWorkers: 0, threads: 1, wasm };
  return { refusal, report: await train(rl, onnx, options).catch((error) => error.stack) };
}

/** Answers a page's message with the result. */
export function serveTraining(rl, onnx, wasm) {
  addEventListener('message', (event) => {
    event.waitUntil(
      trainRestricted(rl, onnx, wasm).then((result) => event.source.postMessage(result)),
    );
  });
}
