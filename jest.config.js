module.exports = {
  roots: ['tests'],
  // These need a browser, a download or a debugger, and have their own make targets.
  testPathIgnorePatterns: ['node_modules', 'tests/(browser|package|pretrained|gdb)/'],
  modulePathIgnorePatterns: ['tests/package/'],
  transform: {},
  maxWorkers: 2,
  testTimeout: 120_000,
};
