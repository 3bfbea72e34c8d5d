const rl = require('rushlight');

const flat = (value) =>
  value instanceof rl.Tensor ? Array.from(value.toTypedArray(), Number) : [value].flat(Infinity);

/** Compares tensors, nested arrays or numbers. NaN and infinities must match. */
function expectClose(actual, expected, { rtol = 1e-5, atol = 1e-6 } = {}) {
  const [got, want] = [flat(actual), flat(expected)];
  expect(got.length).toBe(want.length);
  const index = want.findIndex((value, i) =>
    Number.isFinite(value)
      ? !(Math.abs(got[i] - value) <= atol + rtol * Math.abs(value))
      : !Object.is(got[i], value),
  );
  if (index >= 0) expect({ index, value: got[index] }).toEqual({ index, value: want[index] });
}

/** Expects a RushlightError with this code and a matching message, and returns it. */
function expectError(fn, code, message = /./) {
  let error;
  try {
    fn();
  } catch (thrown) {
    error = thrown;
  }
  expect(error).toBeInstanceOf(rl.RushlightError);
  expect({ code: error.code, message: error.message }).toEqual({
    code,
    message: expect.stringMatching(message),
  });
  return error;
}

/** Runs `fn` in a scope and expects every byte and handle back afterwards. */
function expectNoLeak(fn) {
  const usage = () => {
    const { liveTensors, allocatedBytes } = rl.memoryStats();
    return { liveTensors, allocatedBytes };
  };
  const before = usage();
  rl.scope(() => void fn());
  expect(usage()).toEqual(before);
}

/** A seeded source of numbers in [0, 1) that does not depend on the library. */
function seededRandom(seed) {
  let state = seed >>> 0;
  return () => {
    state = (state + 0x9e3779b9) >>> 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((again ^ (again >>> 15)) >>> 0) / 2 ** 32;
  };
}

module.exports = { expectClose, expectError, expectNoLeak, seededRandom };
