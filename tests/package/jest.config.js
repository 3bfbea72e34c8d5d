module.exports = {
  globalSetup: './install.js',
  globalTeardown: './uninstall.js',
  testPathIgnorePatterns: ['node_modules', '<rootDir>/app/'],
  transform: {},
  testTimeout: 180_000,
};
