const rl = require('rushlight');
const onnx = require('rushlight/onnx');
const { train } = require('./train.cjs');

train(rl, onnx, { dataset: 'public/dataset.mjs' }).then((report) =>
  console.log(JSON.stringify(report)),
);
