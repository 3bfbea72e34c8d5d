const rl = require('rushlight');
const onnx = require('rushlight/onnx');
const { expectClose, expectError, expectNoLeak } = require('../support');
const { build, operatorsRun, TYPES } = require('./build');

const load = (graph, options) => onnx.load(build(graph), options);
const ints = (...values) => rl.tensor(values, { dtype: 'int64' });

describe('inputs and outputs', () => {
  const graph = {
    inputs: ['x float32 batch 3', 'ids int64 2'],
    nodes: [['y = Gather x ids', { axis: 1 }]],
    outputs: ['y float32 batch 2'],
  };

  test('are described, on a frozen module in eval mode', async () => {
    const model = await load(graph);
    expect(model).toBeInstanceOf(rl.nn.Module);
    expect(model.training).toBe(false);
    expect(model.inputs).toEqual([
      { name: 'x', dtype: 'float32', shape: ['batch', 3] },
      { name: 'ids', dtype: 'int64', shape: [2] },
    ]);
    expect(model.outputs).toEqual([{ name: 'y', dtype: 'float32', shape: ['batch', 2] }]);
  });

  test('that are wrong are answered with what the model expects', async () => {
    const model = await load(graph);
    const [x, ids] = [rl.zeros(4, 3), ints(0, 1)];
    const refuses = (inputs, code, text) => expectError(() => model.forward(inputs), code, text);
    refuses({ x }, 'INVALID_ARGUMENT', /'ids' is missing.*'ids': int64 \[2\]/);
    refuses({ x, ids, mask: x }, 'INVALID_ARGUMENT', /no input 'mask'.*'x': float32 \[batch, 3\]/);
    refuses({ x, ids: [0, 1] }, 'INVALID_ARGUMENT', /'ids' is not a tensor/);
    refuses(x, 'INVALID_ARGUMENT', /by name/);
    refuses(
      { x: rl.zeros(4, 2), ids },
      'SHAPE',
      /expects 'x': float32 \[batch, 3\], not float32 \[4, 2\]/,
    );
    refuses({ x, ids: rl.zeros(2) }, 'DTYPE', /expects 'ids': int64/);
  });

  test('an output never lets the caller write to a weight', async () => {
    const weights = { w: rl.ones(2, 3) };
    const model = await load({
      nodes: ['y = Transpose w', 'z = Identity w'],
      outputs: ['y', 'z', 'w', 'x'],
      weights,
    });
    for (const output of Object.values(model.forward({ x: rl.ones(1) }))) output.data.fill(0);
    expectClose(model.w, weights.w);
  });

  test.each([
    ['Dropout', (source) => `y = Dropout ${source}`],
    ['Clip without bounds', (source) => `y = Clip ${source}`],
    ['Sum of one', (source) => `y = Sum ${source}`],
    ['Pad by nothing', (source) => `y = Pad ${source} pads`],
    ['Resize by 1', (source) => `y = Resize ${source} _ scales`],
    [
      'If',
      (source) => [
        'y = If yes',
        { then_branch: { outputs: [source] }, else_branch: { outputs: [source] } },
      ],
    ],
  ])('%s hands out neither the input nor a weight', async (_, nodeOn) => {
    const weights = {
      w: rl.ones(2),
      pads: rl.tensor([0n, 0n]),
      scales: rl.ones(1),
      yes: rl.tensor(true),
    };
    for (const source of ['x', 'w']) {
      const model = await load({ nodes: [nodeOn(source)], weights });
      const x = rl.ones(2);
      model.forward({ x }).y.mul_(5);
      expect(model.forward({ x }).y.tolist()).toEqual([1, 1]);
    }
  });
});

describe('a failing node', () => {
  const graph = { inputs: ['x', 'w'], nodes: ['a = Relu x', 'b = Sqrt a', 'y = MatMul b w'] };

  test('is named in the error, and leaks nothing', async () => {
    const model = await load(graph);
    const run = () => model.forward({ x: rl.ones(2, 3), w: rl.ones(4, 2) });
    expectNoLeak(() => expectError(run, 'SHAPE', /^MatMul 'make_y': matmul/));
  });

  test('is named by the sanitizer, forward and backward', async () => {
    const model = await load({ nodes: ['b = Sqrt x', 'y = Neg b'] });
    const step = (value) => () =>
      rl.debug.sanitize(() =>
        model
          .forward({ x: rl.tensor([value], { requiresGrad: true }) })
          .y.sum()
          .backward(),
      );
    expect(expectError(step(-1), 'NUMERICS', /^Sqrt 'make_b'/).phase).toBe('forward');
    expect(expectError(step(0), 'NUMERICS', /Sqrt 'make_b'/).phase).toBe('backward');
  });
});

describe('loading', () => {
  test('folds constants, drops dead nodes and orders the rest', async () => {
    const nodes = [
      'y = Add x nine',
      ['three = Constant', { value: rl.tensor(3) }],
      'nine = Mul three three',
      'dead = Exp x',
    ];
    const model = await load({ nodes });
    const x = rl.tensor([1]);
    expect(model.forward({ x }).y.tolist()).toEqual([10]);
    expect(operatorsRun(() => model.forward({ x }))).toEqual(['Add']);
  });

  test('keeps shape arithmetic out of the core', async () => {
    const nodes = [
      'shape = Shape x',
      'rows = Gather shape first',
      'half = Div rows two',
      'list = Unsqueeze half axes',
      'rest = Slice shape last end',
      ['sizes = Concat list last rest', { axis: 0 }],
      'y = Reshape x sizes',
    ];
    const weights = {
      first: rl.tensor(0n),
      two: rl.tensor(2n),
      axes: ints(0),
      last: ints(-1),
      end: rl.tensor([2n ** 63n - 1n]),
    };
    const model = await load({ nodes, weights });
    const x = rl.zeros(6, 5);
    expect(model.forward({ x }).y.shape).toEqual([3, 2, 5]);
    expect(operatorsRun(() => model.forward({ x })).filter((op) => op !== 'Shape')).toEqual([
      'Reshape',
    ]);
  });

  test('keeps int64 exact beyond 2^53', async () => {
    const large = 2n ** 62n + 1n;
    const weights = { a: { 1: 2, 2: TYPES.int64, 7: [large, -large] }, b: ints(2 ** 30 + 1) };
    const nodes = ['square = Mul b b', 'y = Add a square'];
    const model = await load({ inputs: [], nodes, outputs: ['y int64'], weights });
    const square = (2n ** 30n + 1n) ** 2n;
    expect([...model.forward({}).y.toTypedArray()]).toEqual([large + square, square - large]);
  });

  test('reads tensors from their typed fields', async () => {
    const weights = {
      a: { 1: 2, 2: TYPES.float32, 4: [Float32Array.of(1.5), Float32Array.of(-2)] },
      b: { 1: 2, 2: TYPES.int8, 5: [-3, 4] },
      c: { 1: 1, 2: TYPES.float16, 5: 0x3e00 },
    };
    const model = await load({ inputs: [], outputs: ['a', 'b int8', 'c float16'], weights });
    expect(Object.values(model.forward()).map((t) => t.tolist())).toEqual([
      [1.5, -2],
      [-3, 4],
      [1.5],
    ]);
  });

  test('holds the weights once, and a run frees each value after its last use', async () => {
    const nodes = Array.from(
      { length: 30 },
      (_, i) => `${i < 29 ? `v${i}` : 'y'} = Add ${i ? `v${i - 1}` : 'x'} w`,
    );
    const [x, size] = [rl.zeros(2 ** 18), 2 ** 20];
    const file = build({ nodes, weights: { w: x } });
    const before = rl.memoryStats().allocatedBytes;
    const model = await onnx.load(file);
    expect(rl.memoryStats().allocatedBytes - before).toBeLessThan(1.01 * size);
    const heap = rl.memoryStats().heapBytes;
    model.forward({ x });
    expect(rl.memoryStats().heapBytes - heap).toBeLessThan(12 * size);
  });

  test('leaves a form as it is where the fused op would differ', async () => {
    const nodes = ['scores = MatMul x x', ['p = Softmax scores', { axis: 1 }], 'y = MatMul p x'];
    const x = rl.randn(2, 3, 3);
    expectClose((await load({ nodes })).forward({ x }).y, x.matmul(x).softmax(1).matmul(x), {
      atol: 1e-5,
    });
    const flattening = await load({ nodes, opset: 11 });
    const weights = x.matmul(x).flatten(1).softmax(1).view(x.shape);
    expectClose(flattening.forward({ x }).y, weights.matmul(x), { atol: 1e-5 });
  });

  test('fused attention spreads a row evenly when the lowest float masks all of it', async () => {
    const nodes = [
      'scores = MatMul x x',
      'masked = Add scores mask',
      'p = Softmax masked',
      'y = MatMul p x',
    ];
    const model = await load({ inputs: ['x', 'mask'], nodes });
    const x = rl.randn(1, 4, 4);
    const { y } = model.forward({ x, mask: rl.full([1, 4], -3.4028234663852886e38) });
    expectClose(y, x.mean(1, true).expand(1, 4, 4), { atol: 1e-5 });
  });
});

describe('control flow', () => {
  test('If reads the values around it, and runs only the branch that is taken', async () => {
    const branches = {
      then_branch: { nodes: ['a = Mul outer w'], outputs: ['a'] },
      else_branch: { nodes: ['b = Reshape three bad'], outputs: ['b'] },
    };
    const weights = { w: rl.tensor([2, 3]), three: rl.zeros([]), bad: ints(7) };
    const model = await load({
      inputs: ['x', 'c bool'],
      nodes: ['outer = Neg x', ['y = If c', branches]],
      weights,
    });
    const x = rl.tensor([1, 1]);
    model
      .requiresGrad_(true)
      .forward({ x, c: rl.tensor(true) })
      .y.sum()
      .backward();
    expect(model.w.grad.tolist()).toEqual([-1, -1]);
    expectError(
      () => model.forward({ x, c: rl.tensor(false) }),
      'SHAPE',
      /^If 'make_y': Reshape 'make_b'/,
    );
  });

  test('Loop carries, scans, stops and passes gradients', async () => {
    const body = {
      inputs: ['i int64', 'on bool', 'product'],
      nodes: ['next = Mul product x', 'more = Less next limit'],
      outputs: ['more bool', 'next', 'i int64'],
    };
    const model = await load({
      inputs: ['x', 'most int64'],
      nodes: [['y steps = Loop most yes x', { body }]],
      outputs: ['y', 'steps int64'],
      weights: { limit: rl.tensor(20), yes: rl.tensor(true) },
    });
    expectNoLeak(() => {
      const x = rl.tensor(2, { requiresGrad: true });
      const run = (most) => model.forward({ x, most: rl.tensor(most) });
      const lists = (most) => Object.values(run(most)).map((t) => t.tolist());
      expect([lists(0n), lists(2n), lists(99n)]).toEqual([
        [2, []],
        [8, [0, 1]],
        [32, [0, 1, 2, 3]],
      ]);
      expect(run(0n).steps.dtype).toBe('int64');
      run(2n).y.backward();
      expect(x.grad.item()).toBe(12);
    });
  });
});
