// TensorFlow.js on its Wasm backend (XNNPACK), with channels last and fused ops. The backend has no
// gradient for convolution weights, so it cannot run the classifier.

import * as tf from '@tensorflow/tfjs';
import { setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import { LEARNING_RATE, labelsFor, resnet18 } from '../workloads.js';

const channelsLast = (x) => tf.transpose(x, [0, 2, 3, 1]);
const asFilter = (weight) => tf.transpose(weight, [2, 3, 1, 0]);

const layers = {
  conv: (x, filter, bias, { stride, padding, relu }) =>
    tf.fused.conv2d({
      x,
      filter,
      bias,
      strides: stride,
      pad: padding,
      activation: relu ? 'relu' : 'linear',
    }),
  maxPool: (x) => tf.maxPool(x, 3, 2, 1),
  addRelu: (a, b) => tf.relu(tf.add(a, b)),
  globalMean: (x) => tf.avgPool(x, 7, 1, 'valid'),
  linear: (x, b, bias) => tf.fused.matMul({ a: tf.reshape(x, [1, -1]), b, bias }),
};

const kinds = {
  matmul:
    ([a, b]) =>
    () =>
      tf.matMul(a, b),
  conv([input, weight], { stride, padding, groups }) {
    const x = channelsLast(input);
    const filter = groups > 1 ? tf.transpose(weight, [2, 3, 0, 1]) : asFilter(weight);
    const convolve = groups > 1 ? tf.depthwiseConv2d : tf.conv2d;
    return () => convolve(x, filter, stride, padding);
  },
  softmax:
    ([x]) =>
    () =>
      tf.softmax(x),
  add:
    ([a, b]) =>
    () =>
      tf.add(a, b),
  exp:
    ([x]) =>
    () =>
      tf.exp(x),
  sum:
    ([x]) =>
    () =>
      tf.sum(x),
  transpose:
    ([x]) =>
    () =>
      tf.transpose(x),
  resnet([input, ...given]) {
    const image = channelsLast(input);
    const weights = given.map((w) => (w.rank === 4 ? asFilter(w) : tf.transpose(w)));
    return () => {
      let next = 0;
      return tf.tidy(() => resnet18(layers, image, () => weights[next++]));
    };
  },
  batchNorm([x, scale, shift, dy]) {
    const perChannel = (t) => tf.reshape(t, [1, -1, 1, 1]);
    const gradients = tf.grads((x, scale, shift) => {
      const { mean, variance } = tf.moments(x, [0, 2, 3], true);
      const factor = tf.mul(tf.rsqrt(tf.add(variance, 1e-5)), perChannel(scale));
      return tf.add(tf.mul(tf.sub(x, mean), factor), perChannel(shift));
    });
    return () => tf.tidy(() => gradients([x, scale, shift], dy)[0]);
  },
  mlpStep([x, ...given]) {
    const [w1, b1, w2, b2] = given.map((w) => tf.variable(tf.transpose(w)));
    const labels = tf.cast(tf.oneHot(labelsFor(x.shape[0], b2.size), b2.size), 'float32');
    const sgd = tf.train.sgd(LEARNING_RATE);
    const loss = () => {
      const hidden = tf.relu(tf.add(tf.matMul(x, w1), b1));
      return tf.losses.softmaxCrossEntropy(labels, tf.add(tf.matMul(hidden, w2), b2));
    };
    return () => sgd.minimize(loss, true, [w1, b1, w2, b2]);
  },
};

export async function tfjs(modules) {
  setWasmPaths(`${modules}/@tensorflow/tfjs-backend-wasm/dist/`);
  tf.enableProdMode();
  tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
  await tf.setBackend('wasm');
  tf.engine().startScope();
  return {
    name: 'tfjs',
    kinds,
    whyAbsent: "Its WebAssembly backend has no gradient for a convolution's weights",
    input: ({ shape, values }) => tf.tensor(values, shape),
    read: (result, kind) =>
      (kind === 'conv' ? tf.transpose(result, [0, 3, 1, 2]) : result).dataSync(),
    finish: (result) => result.dispose(),
    clear() {
      tf.engine().endScope();
      tf.disposeVariables();
      tf.engine().startScope();
    },
  };
}
