// jax-js on its Wasm backend, with everything under jit. Calls consume their arguments, hence `.ref`.
import {
  blockUntilReady,
  defaultDevice,
  init,
  jit,
  lax,
  nn,
  numpy as np,
  valueAndGrad,
  vjp,
} from '@jax-js/jax';
import { LEARNING_RATE, labelsFor } from '../workloads.js';

const refs = (arrays) => arrays.map((array) => array.ref);
const perChannel = (x) => x.reshape([1, -1, 1, 1]);
const linear = (x, weight, bias) => np.matmul(x, weight.transpose()).add(bias);

const convolve = (x, weight, { stride = 1, padding, groups = 1 }) =>
  lax.convGeneralDilated(x, weight, [stride, stride], Array(2).fill([padding, padding]), {
    featureGroupCount: groups,
  });

function batchNorm(x, scale, shift) {
  const mean = (values) => np.mean(values, [0, 2, 3], { keepdims: true });
  const centred = x.ref.sub(mean(x));
  const deviation = np.sqrt(mean(np.square(centred.ref)).add(1e-5));
  return centred.mul(perChannel(scale).div(deviation)).add(perChannel(shift));
}

function block(x, [weight, bias, scale, shift]) {
  const y = batchNorm(convolve(x, weight, { padding: 1 }).add(perChannel(bias)), scale, shift);
  return lax.reduceWindow(nn.relu(y), np.max, [2, 2], [2, 2]);
}

function trainingStep(x, weights, forward) {
  const classes = weights.at(-1).shape[0];
  const labels = nn.oneHot(np.array(labelsFor(x.shape[0], classes), { dtype: np.int32 }), classes);
  const lossOf = (parameters, x, labels) =>
    nn.logSoftmax(forward(x, parameters)).mul(labels).sum(1).mean().neg();
  const step = jit((parameters, x, labels) => {
    const [loss, gradients] = valueAndGrad(lossOf)(refs(parameters), x, labels);
    return [loss, parameters.map((p, i) => p.sub(gradients[i].mul(LEARNING_RATE)))];
  });
  let parameters = refs(weights);
  return () => {
    const [loss, updated] = step(parameters, x.ref, labels.ref);
    parameters = updated;
    return loss;
  };
}

const compiled = (fn) => (inputs, options) => {
  const run = jit((...arrays) => fn(...arrays, options));
  return () => run(...refs(inputs));
};

const kinds = {
  matmul: compiled((a, b) => np.matmul(a, b)),
  conv: compiled(convolve),
  softmax: compiled((x) => nn.softmax(x, -1)),
  add: compiled((a, b) => a.add(b)),
  exp: compiled((x) => np.exp(x)),
  sum: compiled((x) => x.sum()),
  // A transpose alone is a view; the product makes it a copy.
  transpose: compiled((x) => x.transpose().mul(1)),
  batchNorm: compiled((x, scale, shift, dy) => vjp(batchNorm, [x, scale, shift])[1](dy)),
  mlpStep: ([x, ...weights]) =>
    trainingStep(x, weights, (x, [w1, b1, w2, b2]) => linear(nn.relu(linear(x, w1, b1)), w2, b2)),
  classifierStep: ([x, ...weights]) =>
    trainingStep(x, weights, (x, p) => {
      const features = block(block(x, p), p.slice(4));
      return linear(features.reshape([features.shape[0], -1]), p[8], p[9]);
    }),
};

export async function jax() {
  await init('wasm');
  defaultDevice('wasm');
  let held = [];
  return {
    name: 'jax-js',
    kinds,
    whyAbsent: 'One pass of ResNet-18 takes it about 15 seconds',
    input: ({ shape, values }) => held[held.push(np.array(values, { shape })) - 1],
    read: (result) => [result].flat()[0].ref.data(),
    async finish(result) {
      for (const array of [await blockUntilReady(result)].flat()) array.dispose();
    },
    clear() {
      for (const array of held) array.dispose();
      held = [];
    },
  };
}
