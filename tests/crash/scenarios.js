// Each function is self-contained, so that the browser tests can send it to a page.

/** Crashes with a named, non-contiguous tensor alive, and trains after a reset. */
async function crashAndRecover(rl, kind) {
  const attempt = (fn) => {
    try {
      fn();
    } catch (error) {
      return error;
    }
  };
  const view = rl.arange(12, { dtype: 'float32' }).reshape(3, 4).div(4).t().index('::-2');
  view.name = 'turned';
  const error = attempt(() => rl.scope(() => rl.debug.crash({ kind })));
  const afterCrash = attempt(() => rl.ones(1)).code;
  view.dispose();
  const bytes = error.coreDump();
  const dump = rl.debug.readCoreDump(bytes);
  const found = dump.tensors.find(({ name }) => name === 'turned');

  await rl.reset();
  const weight = rl.zeros([70000], { requiresGrad: true });
  for (let step = 0; step < 10; step++) {
    const miss = weight.sub(3);
    miss.mul(miss).sum().backward();
    rl.noGrad(() => weight.sub_(weight.grad.mul(0.25)));
    weight.grad = null;
  }
  const summary = {
    error: [error instanceof rl.CrashError, error.code, error.op, afterCrash],
    valid: WebAssembly.validate(bytes),
    reason: dump.reason,
    top: [dump.frames[0].name, dump.frames[0].thread],
    ops: [dump.op, dump.recentOps.at(-1).name],
    tensor: [found.dtype, found.shape, found.strides, [...found.toTypedArray()]],
    trained: weight.toTypedArray()[69999],
    threads: rl.info().threads,
  };
  return { summary, bytes };
}

const FAULTS = {
  abort: [/^unreachable$/, 'crash', 'main'],
  outOfBounds: [/out of bounds/, 'crash', 'main'],
  stackOverflow: [/^stack overflow$/, 'overflow_stack', 'main'],
  worker: [/^stack overflow on worker 1$/, 'overflow_stack', 'worker 1'],
};

/** What crashAndRecover finds on two threads. */
const expectedSummary = (kind) => ({
  error: [true, 'CRASH', 'crash', 'CRASH'],
  valid: true,
  reason: expect.stringMatching(FAULTS[kind][0]),
  top: FAULTS[kind].slice(1),
  ops: ['crash', 'crash'],
  tensor: ['float32', [2, 3], [-2, 4], [0.75, 1.75, 2.75, 0.25, 1.25, 2.25]],
  // Each step halves the distance to 3.
  trained: 3 - 3 / 1024,
  threads: 2,
});

async function expectWabtAccepts(bytes) {
  const wabt = await require('wabt')();
  const module = wabt.readWasm(bytes, { check: true });
  expect(() => module.validate()).not.toThrow();
  module.destroy();
}

/** Results of threaded kernels, forward and backward, as their bits. */
function computeBits(rl) {
  return rl.scope(() => {
    const F = rl.nn.functional;
    rl.manualSeed(7);
    const [x, w, a] = [
      [6, 8, 37, 35],
      [20, 8, 3, 3],
      [301, 517],
    ].map((shape) => rl.randn(shape, { requiresGrad: true }));
    const image = F.maxPool2d(F.conv2d(x, w, { padding: 1 }).relu(), 2);
    const product = F.layerNorm(a, [517]).matmul(a.t()).div(100).softmax(1);
    image.mul(image).mean().add(product.mul(product).sum()).backward();
    const results = [image, product, a.sum(), a.sum(0), a.exp(), x.grad, w.grad, a.grad];
    const hash = (t) => new Int32Array(t.toTypedArray().buffer).reduce((h, v) => (h * 31 + v) | 0);
    return results.map(hash);
  });
}

/** Grows the memory again and again, each time just before busy workers write to the new pages. */
function growWhileWorking(rl) {
  return rl.scope(() => {
    const source = rl.ones([300000]);
    const heapSizes = new Set();
    let total = 0;
    for (let i = 0; i < 150; i++) {
      source.add_(0);
      total += source.clone().sum().item();
      heapSizes.add(rl.memoryStats().heapBytes);
    }
    return { mean: total / 150, grew: heapSizes.size > 5 };
  });
}

module.exports = {
  computeBits,
  crashAndRecover,
  expectedSummary,
  expectWabtAccepts,
  growWhileWorking,
  KINDS: Object.keys(FAULTS),
};
