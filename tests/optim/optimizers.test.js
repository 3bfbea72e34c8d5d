const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');
const { start, grads, cases } = require('../fixtures/optim/optimizers.json');

const { optim } = rl;
const leaf = (values, dtype) => rl.tensor(values, { dtype, requiresGrad: true });

function train(optimizer, param, gradients) {
  for (const grad of gradients) {
    rl.scope(() => {
      param.grad = rl.tensor(grad, { dtype: param.dtype });
      optimizer.step();
    });
  }
}

describe.each(cases)('$kind $options', ({ kind, options, expected }) => {
  test.each([
    ['float32', { rtol: 1e-5, atol: 1e-6 }],
    ['float64', { rtol: 1e-12, atol: 1e-13 }],
  ])('follows PyTorch in %s', (dtype, tolerance) => {
    const param = leaf(start, dtype);
    train(new optim[kind]([param], options), param, grads);
    expectClose(param, expected, tolerance);
  });

  test('updates a strided parameter that takes several pieces of work', () => {
    const rows = 1501;
    const param = rl.empty(start.length, rows).transpose(0, 1).copy_(rl.tensor(start));
    const optimizer = new optim[kind]([param.requiresGrad_()], options);
    for (const grad of grads) {
      param.grad = rl.tensor(grad).expand(rows, -1);
      optimizer.step();
    }
    expectClose(param, Array(rows).fill(expected));
  });

  test('resumes bit for bit, options included', () => {
    const param = leaf(start);
    const first = new optim[kind]([param], options);
    train(first, param, grads.slice(0, 3));
    const [state, copy] = [first.stateDict(), leaf(param)];
    train(first, param, grads.slice(3));
    for (const resumed of [leaf(copy), leaf(copy)]) {
      const second = new optim[kind]([resumed], { lr: 7 });
      second.loadStateDict(state);
      train(second, resumed, grads.slice(3));
      expect(resumed.tolist()).toEqual(param.tolist());
    }
  });

  test('leaks nothing outside a scope, and frees its state', () => {
    const param = leaf(start);
    param.grad = rl.tensor(grads[0]);
    const usage = () => [rl.memoryStats().liveTensors, rl.memoryStats().allocatedBytes];
    const empty = usage();
    const optimizer = new optim[kind]([param], options);
    optimizer.step();
    const withState = usage();
    optimizer.step();
    optimizer.zeroGrad({ setToNone: false });
    rl.scope(() => optimizer.loadStateDict(optimizer.stateDict()));
    expect(usage()).toEqual(withState);
    optimizer.dispose();
    expect(usage()).toEqual(empty);
  });
});

test('groups have their own options, and parameters without a gradient are left alone', () => {
  const [a, b, idle] = [leaf([1]), leaf([1]), leaf([1])];
  const sgd = new optim.SGD([{ params: [a, idle] }], 0.5, { weightDecay: 1 });
  sgd.addParamGroup({ params: b, lr: 0.25, weightDecay: 0, name: 'head' });
  const loss = sgd.step(() => {
    const sum = a.add(b).sum();
    sum.backward();
    return sum;
  });
  expect([a, b, idle, loss].map((t) => t.item())).toEqual([0, 0.75, 1, 2]);
  sgd.paramGroups[1].lr = 0.5;
  sgd.step();
  expect(b.item()).toBe(0.25);
  sgd.zeroGrad(false);
  expect([b.grad.item(), idle.grad]).toEqual([0, null]);
  sgd.zeroGrad();
  expect(b.grad).toBeNull();
});

test('a step invalidates a graph that saved the parameter', () => {
  const param = leaf([2]);
  const loss = param.mul(param).sum();
  loss.backward({ retainGraph: true });
  new optim.Adam([param]).step();
  expectError(() => loss.backward(), 'AUTOGRAD');
});

test('averages of a vanished gradient reach zero and not the slow subnormals', () => {
  const param = leaf([1]);
  const adam = new optim.Adam([param]);
  train(adam, param, [[1], ...Array(1000).fill([0])]);
  expect(adam.state.get(param).expAvg.item()).toBe(0);
});

test('a subclass keeps the state that its update leaves', () => {
  class Accumulate extends optim.Optimizer {
    update(param, grad, state, { lr }) {
      state.total ??= rl.zerosLike(param);
      param.sub_(state.total.add_(grad), { alpha: lr });
    }
  }
  const param = leaf([10]);
  train(new Accumulate([param], { lr: 0.5 }), param, [[2], [4]]);
  expect(param.item()).toBe(6);
});

test.each([
  [(p) => new optim.SGD(p), /must be a list/],
  [() => new optim.SGD([]), /empty/],
  [(p) => new optim.SGD([p, p]), /given twice/],
  [(p) => new optim.SGD([p.mul(2)]), /not a leaf/],
  [(p) => new optim.SGD([p, 3]), /parameter 1 must be a tensor/],
  [(p) => new optim.SGD([p], { nesterov: true }), /needs a momentum/],
  [(p) => new optim.Adam([p], { lr: -1 }), /Adam: lr must be/],
  [(p) => new optim.AdamW([p], { betas: [0.9, 1] }), /AdamW: each of betas/],
  [(p) => new optim.Adam([p], { weight_decay: 1 }), /unknown name.*weightDecay/],
  [(p) => new optim.RMSprop([{ params: [p], betas: [0, 0] }]), /unknown name 'betas'/],
])('refuses bad arguments: %#', (make, message) => {
  expectError(() => make(leaf([1])), 'INVALID_ARGUMENT', message);
});

test('a state that does not fit changes nothing', () => {
  const params = [leaf([1, 2]), leaf([3])];
  const adam = new optim.Adam(params);
  for (const param of params) param.grad = rl.onesLike(param);
  adam.step();
  const good = adam.stateDict();
  adam.step();
  adam.paramGroups[0].lr = 0.5;
  const withSecond = (state) => ({ ...good, state: { ...good.state, 1: state } });
  for (const [state, code, message] of [
    [null, 'STATE', /what stateDict\(\) returns/],
    [{ ...good, version: 2 }, 'STATE', /version 2/],
    [new optim.SGD(params).stateDict(), 'STATE', /from 'SGD'/],
    [new optim.Adam([params[0]]).stateDict(), 'STATE', /\[1\] parameters, not \[2\]/],
    [withSecond(good.state[0]), 'SHAPE', /parameter 1 has shape \[1\]/],
    [withSecond({ step: 1 }), 'STATE', /expAvg of parameter 1/],
    [withSecond({ ...good.state[1], step: -1 }), 'STATE', /step of parameter 1/],
  ]) {
    expectNoLeak(() => expectError(() => adam.loadStateDict(state), code, message));
    expect([adam.state.get(params[0]).step, adam.paramGroups[0].lr]).toEqual([2, 0.5]);
  }
});

test('fields that a program set on a group come back from a saved state', () => {
  const [first, second] = [0, 1].map(() => new optim.Adam([leaf([1])]));
  first.paramGroups[0].lrScale = 0.5;
  second.loadStateDict(first.stateDict());
  expect(second.paramGroups[0].lrScale).toBe(0.5);
});

test('state that an update replaced before it failed stays usable', () => {
  class Counting extends optim.Optimizer {
    update(_param, grad, state) {
      state.sum = grad.add(state.sum ?? 0);
      if (state.sum.item() === 2) throw new Error('second step');
    }
  }
  const param = leaf([0]);
  const optimizer = new Counting([param], { lr: 1 });
  expect(() => train(optimizer, param, [[1], [1]])).toThrow('second step');
  train(optimizer, param, [[1]]);
  expect(optimizer.state.get(param).sum.item()).toBe(3);
});
