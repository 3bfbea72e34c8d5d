// The worker in the sandbox, which runs one program.
import * as rl from 'rushlight';
import * as onnx from 'rushlight/onnx';
import { compile, lineOf } from './compile';
import { flush, plot, show } from './draw';
import { captureConsole } from './print';
import { send } from './protocol';

function fail(error: unknown): void {
  flush();
  send({ kind: 'error', text: String(error), line: lineOf(error) });
}

Object.assign(globalThis, { rl, show, plot });
// An error deep in the library must still have the program's frame in its stack.
Object.assign(Error, { stackTraceLimit: 64 });
captureConsole();

addEventListener('error', (event) => {
  event.preventDefault();
  fail(event.error ?? event.message);
});
addEventListener('unhandledrejection', (event) => {
  event.preventDefault();
  fail(event.reason);
});

async function run(code: string): Promise<void> {
  const program = compile(code, { rushlight: rl, 'rushlight/onnx': onnx });
  await rl.init({ threads: 1 });
  send({ kind: 'started', runtime: rl.info() });
  const start = performance.now();
  await program();
  flush();
  send({ kind: 'finished', seconds: (performance.now() - start) / 1000 });
}

self.onmessage = ({ data }) => run(data).catch(fail);
