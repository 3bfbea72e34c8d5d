module.exports = { crash: { testedIn: 'tests/crash/crash.test.js' } };
