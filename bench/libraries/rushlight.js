// A library has `kinds`, each of which takes a workload's inputs and returns a function that does the
// work once. `finish` waits for that function's result and frees it, and `read` copies it out first.
// A peer that lacks some kinds says why in `whyAbsent`.
import { LEARNING_RATE, labelsFor, resnet18 } from '../workloads.js';

export function rushlight(rl) {
  const F = rl.nn.functional;
  let held = [];
  const hold = (item) => held[held.push(item) - 1];

  function trainingStep(x, weights, forward) {
    const parameters = weights.map((weight) => hold(new rl.nn.Parameter(weight)));
    const sgd = hold(new rl.optim.SGD(parameters, { lr: LEARNING_RATE }));
    const labels = hold(
      rl.tensor(labelsFor(x.size(0), weights.at(-1).size(0)), { dtype: 'int64' }),
    );
    return () =>
      rl.scope(() => {
        sgd.zeroGrad();
        const loss = F.crossEntropy(forward(x, parameters), labels);
        loss.backward();
        sgd.step();
        return loss;
      });
  }

  const block = (x, [weight, bias, scale, shift]) =>
    F.maxPool2d(
      F.relu(F.batchNorm(F.conv2d(x, weight, bias, 1, 1), null, null, scale, shift, true)),
      2,
    );

  const layers = {
    conv(x, weight, bias, { stride, padding, relu }) {
      const y = F.conv2d(x, weight, bias, stride, padding);
      return relu ? y.relu_() : y;
    },
    maxPool: (x) => F.maxPool2d(x, 3, 2, 1),
    addRelu: (a, b) => a.add_(b).relu_(),
    globalMean: (x) => x.mean([2, 3]),
    linear: F.linear,
  };

  const kinds = {
    matmul:
      ([a, b]) =>
      () =>
        a.matmul(b),
    conv:
      ([x, weight], options) =>
      () =>
        F.conv2d(x, weight, options),
    softmax:
      ([x]) =>
      () =>
        x.softmax(-1),
    add:
      ([a, b]) =>
      () =>
        a.add(b),
    exp:
      ([x]) =>
      () =>
        x.exp(),
    sum:
      ([x]) =>
      () =>
        x.sum(),
    transpose:
      ([x]) =>
      () =>
        rl.scope(() => x.t().contiguous()),
    resnet:
      ([image, ...weights]) =>
      () => {
        let next = 0;
        return rl.scope(() => resnet18(layers, image, () => weights[next++]));
      },
    batchNorm([x, scale, shift, gradOutputs]) {
      const leaves = [x, scale, shift].map((t) => t.requiresGrad_());
      const forward = () => F.batchNorm(x, null, null, scale, shift, true);
      return () => rl.scope(() => rl.autograd.grad(forward(), leaves, { gradOutputs })[0]);
    },
    mlpStep: ([x, ...weights]) =>
      trainingStep(x, weights, (x, [w1, b1, w2, b2]) =>
        F.linear(F.relu(F.linear(x, w1, b1)), w2, b2),
      ),
    classifierStep: ([x, ...weights]) =>
      trainingStep(x, weights, (x, p) =>
        F.linear(block(block(x, p), p.slice(4)).flatten(1), p[8], p[9]),
      ),
  };

  return {
    name: 'rushlight',
    kinds,
    input: ({ shape, values }) => hold(rl.tensor(values, { shape })),
    read: (result) => result.toTypedArray(),
    finish: (result) => result.dispose(),
    clear() {
      for (const item of held) item.dispose();
      held = [];
    },
  };
}
