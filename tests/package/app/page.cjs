const rl = require('rushlight');
const onnx = require('rushlight/onnx');
const { settings } = require('./settings.mjs');
const { train } = require('./train.mjs');

globalThis.report = train(rl, onnx, settings(rl));
