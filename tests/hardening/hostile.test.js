const { execFileSync } = require('node:child_process');

test('random calls with hostile arguments give only results and RushlightErrors, and leak nothing', () => {
  const output = execFileSync(process.execPath, [`${__dirname}/run-hostile.js`, '1', '30000']);
  const { succeeded, refused } = JSON.parse(output);
  expect(succeeded).toBeGreaterThan(10_000);
  expect(refused).toBeGreaterThan(3000);
});
