import * as rl from 'rushlight';
import wasm from 'rushlight/core.wasm';
import * as onnx from 'rushlight/onnx';
import { trainRestricted } from './restricted.mjs';

export default {
  async test() {
    console.log(JSON.stringify(await trainRestricted(rl, onnx, wasm)));
  },
};
