import * as rl from './node_modules/rushlight/dist/browser/index.mjs';
import * as onnx from './node_modules/rushlight/dist/browser/onnx.mjs';
import { serveTraining } from './restricted.mjs';

serveTraining(rl, onnx, '/node_modules/rushlight/dist/core.wasm');
