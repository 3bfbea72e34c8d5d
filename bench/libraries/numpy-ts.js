// numpy-ts, which has no convolution or gradients. Temporaries are disposed, as its docs advise.
import * as np from 'numpy-ts';

function softmax(x) {
  const top = np.max(x, 1, true);
  const shifted = np.subtract(x, top);
  const powers = np.exp(shifted);
  const total = np.sum(powers, 1, true);
  const result = np.divide(powers, total);
  for (const temporary of [top, shifted, powers, total]) temporary.dispose();
  return result;
}

const kinds = {
  matmul:
    ([a, b]) =>
    () =>
      np.matmul(a, b),
  softmax:
    ([x]) =>
    () =>
      softmax(x),
  add:
    ([a, b]) =>
    () =>
      np.add(a, b),
  exp:
    ([x]) =>
    () =>
      np.exp(x),
  sum:
    ([x]) =>
    () =>
      np.sum(x),
  transpose:
    ([x]) =>
    () =>
      np.ascontiguousarray(np.transpose(x)),
};

export function numpyTs() {
  let held = [];
  return {
    name: 'numpy-ts',
    kinds,
    whyAbsent: 'It has no convolution and no gradients',
    input: ({ shape, values }) =>
      held[held.push(np.array(values, 'float32').reshape(...shape)) - 1],
    read: (result) => (typeof result === 'number' ? [result] : result.data.slice(0, result.size)),
    finish: (result) => result.dispose?.(),
    clear() {
      for (const array of held) array.dispose();
      held = [];
    },
  };
}
