const { execFileSync } = require('node:child_process');
const { readFileSync } = require('node:fs');
const ts = require('typescript');
const rl = require('rushlight');
const reference = require('../fixtures/profiler/small-model.json');
const { expectError } = require('../support');

const { profile, recordFunction } = rl.profiler;
const F = rl.nn.functional;

const named = (profiler, name) => profiler.events().find((event) => event.name === name);
const flopsWithin = (event) =>
  event.cpuChildren.reduce((sum, child) => sum + flopsWithin(child), event.flops);
const trainable = (...shape) => rl.ones(shape, { requiresGrad: true });

test("counts, shapes and FLOPs agree with PyTorch's", () => {
  const [image, scale] = [rl.ones(2, 4, 8, 8), rl.ones(2, 6, 6, 6)];
  const [kernel, weight] = [trainable(6, 2, 3, 3), trainable(216, 5)];
  const [left, right] = [rl.ones(5, 2, 3), rl.ones(5, 3, 4)];
  const profiler = profile(
    () => {
      const features = F.conv2d(image, kernel, { groups: 2 }).relu().mul(scale).add(scale);
      features.flatten(1).mm(weight).relu().sum().backward();
      rl.bmm(left, right);
    },
    { withFlops: true },
  );
  const names = reference.events.map(({ name }) => name);
  const ours = profiler.events().filter((event) => !event.cpuParent && names.includes(event.name));
  expect(
    ours.map((event, i) => ({
      name: event.name,
      shapes: event.inputShapes.filter((shape) => shape.length > 0),
      flops: reference.events[i].flops && event.flops,
    })),
  ).toEqual(reference.events);
  expect(flopsWithin(named(profiler, 'MmBackward'))).toBe(reference.mmBackwardFlops);
  // The gradient of the weights alone takes as many operations as the forward pass.
  expect(flopsWithin(named(profiler, 'Conv2dBackward'))).toBe(named(profiler, 'conv2d').flops);
  expect(flopsWithin(named(profiler, 'ReluBackward'))).toBe(10);
  expect(profiler.keyAverages().table()).toMatch(/Total FLOPs +GFLOP\/s\n/);
});

test('FLOPs use the broadcast size and are counted once', () => {
  const [one, many] = [rl.ones(1), rl.ones(10, 10)];
  const flops = (fn) => profile(fn, { withFlops: true }).events().totalAverage().flops;
  expect([() => one.add(many), () => many.sub_(1), () => many.mean()].map(flops)).toEqual([
    100, 100, 100,
  ]);
});

test('memory belongs to the op that allocates it, without its temporaries', () => {
  const [x, w] = [rl.ones(2, 3), trainable(3, 4)];
  const strided = rl.ones(16, 16).t();
  const start = rl.memoryStats().allocatedBytes;
  const profiler = profile(
    () => {
      const y = x.mm(w).mul(2);
      recordFunction('range', () => strided.softmax(1).dispose());
      y.sum().backward();
      y.dispose();
    },
    { profileMemory: true },
  );
  const usage = (name) => [
    named(profiler, name).cpuMemoryUsage,
    named(profiler, name).selfCpuMemoryUsage,
  ];
  expect(['mm', 'mul', 'sum', 'range'].map(usage)).toEqual([
    [32, 32],
    [32, 32],
    [4, 4],
    [0, -1024],
  ]);
  expect(named(profiler, 'MmBackward').cpuMemoryUsage).toBe(48);
  expect(named(profiler, 'range').cpuMemoryPeak).toBeGreaterThanOrEqual(1024);
  expect(profiler.events().at(-1)).toMatchObject({ name: '[memory]', cpuMemoryUsage: -32 });
  // The graph also keeps the 8 bytes of the number 2.
  expect(profiler.peakMemory).toBe(start + 64 + 8 + named(profiler, 'range').cpuMemoryPeak);
  const total = profiler.events().totalAverage().selfCpuMemoryUsage;
  expect(total + 8).toBe(rl.memoryStats().allocatedBytes - start);
  expect(profiler.keyAverages().table()).toMatch(/softmax .* 1\.00 KB[\s\S]*Peak memory/);
});

test('arguments are recorded, and split the averages', () => {
  const [a, b] = [rl.ones(2, 3), rl.ones(3)];
  const profiler = profile(
    () => [a.div(2, { roundingMode: 'floor' }), a.div(a), b.div(b), rl.cat([a, a], 1)],
    { recordShapes: true },
  );
  expect(profiler.events()[0]).toMatchObject({
    inputShapes: [[2, 3], [], []],
    inputStrides: [[3, 1], [], []],
    inputDtypes: ['float32', '', ''],
    concreteInputs: [null, 2, 'floor'],
  });
  expect(named(profiler, 'cat').inputShapes[0]).toEqual([
    [2, 3],
    [2, 3],
  ]);
  const counts = (options) =>
    profiler
      .keyAverages(options)
      .filter(({ key }) => key === 'div')
      .map(({ count }) => count);
  expect([{}, { groupByInputShape: true }, { groupByOverloadName: true }].map(counts)).toEqual([
    [3],
    [1, 1, 1],
    [1, 2],
  ]);
});

test("a backward node links to its forward call and borrows the caller's stack", () => {
  const w = trainable(300, 300);
  function lossOf() {
    return w.exp().sum();
  }
  const profiler = profile(() => lossOf().backward(), { withStack: true });
  const [forward, backward] = [named(profiler, 'exp'), named(profiler, 'ExpBackward')];
  expect(forward.sequenceNr).toBeGreaterThanOrEqual(0);
  expect(backward).toMatchObject({
    sequenceNr: forward.sequenceNr,
    scope: 1,
    fwdThread: forward.thread,
  });
  expect(backward.stack[0]).toMatch(/^lossOf .*ops\.test\.js:\d+/);
  expect(profiler.exportStacks()).toMatch(/^\S+;lossOf_\S+ \d+$/m);
  expect(profiler.keyAverages({ groupByStackN: 1 }).table()).toMatch(/Source Location/);
  expectError(() => profile(() => {}).exportStacks(), 'STATE', /withStack/);
});

test('modules, optimizer updates and the loader appear', async () => {
  const model = new rl.nn.Sequential(new rl.nn.Linear(3, 2), new rl.nn.ReLU());
  const sgd = new rl.optim.SGD(model.parameters(), { lr: 0.1 });
  const loader = new rl.data.DataLoader(new rl.data.TensorDataset(rl.ones(4, 3)), { batchSize: 4 });
  const profiler = await profile(
    async () => {
      for await (const [x] of loader) model.forward(x).sum().backward();
      sgd.step();
    },
    { withModules: true },
  );
  const layer = named(profiler, 'linear').cpuParent;
  expect([layer.name, layer.cpuParent.name]).toEqual([
    'nn.Module: Linear',
    'nn.Module: Sequential',
  ]);
  expect(named(profiler, 'DataLoader.next').isAsync).toBe(true);
  expect(profiler.keyAverages().find(({ key }) => key === 'sgdStep').count).toBe(2);
});

test('a long log arrives whole', () => {
  const x = rl.ones(2, 3);
  const events = profile(() => Array.from({ length: 3000 }, () => x.add_(1)), {
    recordShapes: true,
  }).events();
  expect(events.map(({ name, inputShapes }) => `${name} ${inputShapes[0]}`)).toEqual(
    Array(3000).fill('add_ 2,3'),
  );
});

test('every public field of the three classes has a doc comment with an example', () => {
  const members = ['event', 'event-list'].flatMap((file) => {
    const text = readFileSync(`${__dirname}/../../dist/types/profiler/${file}.d.ts`, 'utf8');
    const { statements } = ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);
    return statements
      .filter(ts.isClassDeclaration)
      .flatMap((declaration) => [...declaration.members]);
  });
  const documented = members.filter((member) => /Example:/.test(member.jsDoc?.[0].comment ?? ''));
  expect(
    members.filter((member) => !documented.includes(member)).map((member) => member.getText()),
  ).toEqual([]);
  const events = profile(() => rl.ones(1)).events();
  const fields = [events[0], events.keyAverages()[0]].flatMap(Object.keys);
  const names = documented.map((member) => member.name.getText());
  expect(fields.filter((field) => !names.includes(field) && field !== 'members')).toEqual([]);
});

test.each([
  ['under a path with @ and brackets', '/app (1)/rushlight@1.0.0/index.js', '', ['program']],
  ['with a prepareStackTrace that gives no text', '/a.js', 'Error.prepareStackTrace = () => 1', []],
])("stacks hold only the user's frames %s", (_, filename, setUp, expected) => {
  const script = `const rl = {};
    const { compileFunction } = require('node:vm');
    const path = require.resolve('rushlight');
    const source = require('node:fs').readFileSync(path, 'utf8');
    compileFunction(source, ['module', 'require'], { filename: process.argv[1] })(
      rl, require('node:module').createRequire(path));
    const { profiler, nn, ones } = rl.exports;
    const program = () => new nn.ReLU().forward(ones(1));
    ${setUp};
    const events = profiler.profile(program, { withStack: true, withModules: true }).events();
    console.log(JSON.stringify(events.flatMap(({ stack }) => stack)));`;
  const frames = JSON.parse(execFileSync(process.execPath, ['-e', script, filename]));
  expect(frames.filter((frame) => frame.includes(filename))).toEqual([]);
  expect(frames.slice(0, 1).map((frame) => frame.split(' ')[0])).toEqual(expected);
});
