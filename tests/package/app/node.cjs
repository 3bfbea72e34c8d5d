const rl = require('rushlight');
const { train } = require('./train.cjs');

train(rl, { dataset: 'public/dataset.mjs' }).then((report) => console.log(JSON.stringify(report)));
