const rl = require('rushlight');
const cases = require('../fixtures/views/einsum.json');
const { expectClose, expectError, expectNoLeak } = require('../support');

const build = ({ shape, values }, dtype) => rl.tensor(values, { shape, dtype });

test.each(cases)('$equation agrees with PyTorch', ({ equation, inputs, result, grads }) => {
  expectNoLeak(() => {
    const operands = inputs.map((input) => build(input, 'float64').requiresGrad_());
    const found = rl.einsum(equation, ...operands);
    expect(found.shape).toEqual(result.shape);
    expectClose(found, result.values);
    found.backward(rl.arange(found.numel()).add(1).double().view(found.shape));
    for (const [i, operand] of operands.entries()) expectClose(operand.grad, grads[i].values);
    const integers = inputs.map((input) => build(input, 'int64'));
    expectClose(rl.einsum(equation, integers), result.values);
  });
});

test('errors name the cause', () => {
  const m = rl.ones([2, 3]);
  expectError(() => rl.einsum('i1', m), 'INVALID_ARGUMENT', /'i1' is not an equation/);
  expectError(() => rl.einsum('ij,jk', m), 'INVALID_ARGUMENT', /2 operands, not 1/);
  expectError(() => rl.einsum('ij->k', m), 'INVALID_ARGUMENT', /'k'/);
  expectError(() => rl.einsum('ij->ii', m), 'INVALID_ARGUMENT', /'i'/);
  expectError(() => rl.einsum('ijk', m), 'SHAPE', /'ijk' does not fit shape \[2, 3\]/);
  expectError(() => rl.einsum('ii', m), 'SHAPE', /dim 1 of operand 0/);
  expectError(() => rl.einsum('ij,jk', m, m), 'SHAPE', /dim 0 of operand 1/);
});
