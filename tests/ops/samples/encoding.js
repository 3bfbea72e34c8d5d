// These ops are internal, so only the native replay uses the samples.
const { I } = require('../specs');

const testedIn = 'tests/io/read.test.js';
const bytes = (count) => I([count], { high: 256, dtype: 'uint8' });

module.exports = {
  decode_elements: {
    testedIn,
    needsDenseInput: true,
    samples: [
      [I([2, 3], { dtype: 'int32' }), 1, bytes(8), 2, true, 'unsigned'],
      [I([2], { dtype: 'complex64' }), 0, bytes(16), 8, true, 'same'],
      [I([4], { dtype: 'int32' }), 0, bytes(4), 1, false, 'e4m3'],
    ],
  },
  crc32: { testedIn, samples: [[bytes(43), 7]] },
};
