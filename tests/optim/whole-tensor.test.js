// The optimizers whose update of an element depends on the others.
const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');
const { start, grads } = require('../fixtures/optim/optimizers.json');
const reference = require('../fixtures/optim/whole-tensor.json');

const { LBFGS, Muon } = rl.optim;
const leaf = (values) => rl.tensor(values, { dtype: 'float64', requiresGrad: true });
const throughFile = (state) => rl.io.decode(rl.io.encode(state));

describe('Muon', () => {
  test.each(reference.muon)(
    'follows PyTorch and resumes bit for bit: $shape $options',
    ({ shape, options, expected }) => {
      const matrix = (values) => rl.tensor(values.slice(0, 10), { dtype: 'float64', shape });
      const [whole, resumed] = [false, true].map((resumes) => {
        const param = matrix(start).requiresGrad_();
        let optimizer = new Muon([param], options);
        for (const grad of grads) {
          param.grad = matrix(grad);
          optimizer.step();
          if (!resumes) continue;
          const state = throughFile(optimizer.stateDict());
          optimizer = new Muon([param]);
          optimizer.loadStateDict(state);
        }
        return param;
      });
      expectClose(whole, expected, { rtol: 1e-10, atol: 1e-12 });
      expect(resumed.tolist()).toEqual(whole.tolist());
    },
  );

  test('refuses what is not a matrix', () => {
    expectError(() => new Muon([leaf([1, 2])]), 'SHAPE', /AdamW/);
  });
});

describe('LBFGS', () => {
  function problem(options) {
    const params = [leaf([-1.2, 0.5]), leaf([[1, -0.3]])];
    const run = { params, calls: 0, optimizer: new LBFGS(params, options) };
    run.step = () =>
      run.optimizer
        .step(() => {
          const [x, y] = params;
          run.calls++;
          run.optimizer.zeroGrad();
          const loss = x
            .sub(1)
            .square()
            .add(y.sub(x.square()).square(), { alpha: 10 })
            .sum()
            .mul(options.maximize ? -1 : 1);
          loss.backward();
          return loss;
        })
        .item();
    run.values = () => params.flatMap((param) => param.flatten().tolist());
    return run;
  }

  test.each(reference.lbfgs)('follows PyTorch: $options', ({ options, losses, calls, expected }) =>
    expectNoLeak(() => {
      const run = problem(options);
      expectClose([run.step(), run.step(), run.step()], losses, { rtol: 1e-8, atol: 1e-12 });
      expectClose(run.values(), expected, { rtol: 1e-8 });
      expect(run.calls).toBe(calls);
      run.optimizer.dispose();
    }),
  );

  test.each(reference.lbfgs)('resumes bit for bit: $options', ({ options }) => {
    const [whole, resumed] = [problem(options), problem(options)];
    for (let step = 0; step < 3; step++) {
      whole.step();
      resumed.step();
      const state = throughFile(resumed.optimizer.stateDict());
      resumed.optimizer = new LBFGS(resumed.params);
      resumed.optimizer.loadStateDict(state);
    }
    expect(resumed.values()).toEqual(whole.values());
  });

  test('names what is wrong', () => {
    const run = problem({});
    run.step();
    expectError(() => run.optimizer.step(), 'INVALID_ARGUMENT', /closure/);
    expectError(() => run.optimizer.step(() => {}), 'INVALID_ARGUMENT', /return the loss/);
    expectError(
      () => run.optimizer.addParamGroup({ params: [leaf(1)] }),
      'INVALID_ARGUMENT',
      /one group/,
    );
    expectError(
      () => new LBFGS([leaf(1), leaf(2)]).loadStateDict(run.optimizer.stateDict()),
      'STATE',
      /2 numbers/,
    );
  });
});
