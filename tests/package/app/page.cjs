const rl = require('rushlight');
const { settings } = require('./settings.mjs');
const { train } = require('./train.mjs');

globalThis.report = train(rl, settings(rl));
