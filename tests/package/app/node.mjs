import * as rl from 'rushlight';
import * as onnx from 'rushlight/onnx';
import { train } from './train.mjs';

const numWorkers = Number(process.argv[2] ?? 1);
train(rl, onnx, { dataset: 'public/dataset.mjs', numWorkers }).then((report) =>
  console.log(JSON.stringify(report)),
);
