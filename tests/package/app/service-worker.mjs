import * as rl from 'rushlight';
import * as onnx from 'rushlight/onnx';
import { serveTraining } from './restricted.mjs';

serveTraining(rl, onnx, new URL('rushlight/core.wasm', import.meta.url));
