module.exports = {
  roots: ['tests'],
  // These need a browser, a download or peers of their own, and have their own make targets.
  testPathIgnorePatterns: ['node_modules', 'tests/(browser|package|pretrained|bench|gdb)/'],
  modulePathIgnorePatterns: ['tests/(package|bench)/'],
  transform: {},
  maxWorkers: 2,
  testTimeout: 120_000,
};
