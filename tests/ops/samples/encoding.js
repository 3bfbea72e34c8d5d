const testedIn = 'tests/io/read.test.js';

module.exports = {
  decode_elements: { testedIn },
  crc32: { testedIn },
};
