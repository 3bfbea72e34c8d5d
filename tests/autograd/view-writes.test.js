const rl = require('rushlight');
const programs = require('../fixtures/views/programs.json');
const { expectClose, expectError, expectNoLeak } = require('../support');

const leaf = (values) => rl.tensor(values, { dtype: 'float64', requiresGrad: true });

function runProgram(steps) {
  const leaves = [leaf(rl.arange(-4, 5).view(3, 3)), leaf([2, -1, 3])];
  const registers = [...leaves.map((t) => t.clone()), rl.ones([3, 3], { dtype: 'float64' })];
  const decode = (arg) => {
    if (Array.isArray(arg)) return arg.map(decode);
    return arg.values ? rl.tensor(arg.values, { dtype: 'int64' }) : (registers[arg.r] ?? arg);
  };
  for (const [method, target, ...args] of steps) {
    const result = registers[target][method](...decode(args));
    if (!method.endsWith('_')) registers.push(result);
  }
  const terms = registers.map((t) => t.mul(rl.arange(1, t.numel() + 1).view(t.shape)).sum());
  return { leaves, total: terms.reduce((sum, term) => sum.add(term)) };
}

test.each(programs.map((program, i) => [i, program]))(
  'random program %d agrees with PyTorch',
  (_, { steps, total, grads }) =>
    expectNoLeak(() => {
      const found = runProgram(steps);
      expectClose(found.total, total, { rtol: 1e-12 });
      const backward = () => rl.autograd.grad(found.total, found.leaves);
      if (!grads) expectError(backward, 'AUTOGRAD', /changed by an in-place op/);
      else
        for (const [i, grad] of backward().entries()) expectClose(grad, grads[i], { rtol: 1e-12 });
    }),
);

test('writes through reversed and split views have the gradients of finite differences', () => {
  const program = (x) => {
    const y = x.clone();
    const [left, right] = y.chunk(2);
    y.index('::-2').mul_(y.index(':3'));
    right.add_(left.index('::-1'));
    return [y, left, y.unbind()[4]];
  };
  expect(rl.autograd.gradcheck(program, leaf([1, -2, 3, 0.5, 4, -1]))).toBe(true);
});

test('a view of a leaf can be written only without gradients', () => {
  const x = leaf([1, 2]);
  expectError(() => x.indexPut_([0], 5), 'AUTOGRAD', /leaf/);
  expectError(() => x.indexPut_([[0]], 5), 'AUTOGRAD', /leaf/);
  rl.noGrad(() => x.indexPut_([0], 5));
  expect(x.tolist()).toEqual([5, 2]);
});
