// What is measured. `kind` names the function that each library implements, `inputs` are the shapes of
// its float32 inputs, and `target` is the least ratio of the fastest peer's time to ours that we aim for.

const ODD_SIZE_TARGET = 0.95;

const matmul = (m, k, n, target = ODD_SIZE_TARGET) => ({
  name: m === k && k === n ? `matmul ${m}x${m}` : `matmul ${m}x${k} by ${k}x${n}`,
  kind: 'matmul',
  inputs: [
    [m, k],
    [k, n],
  ],
  flops: 2 * m * k * n,
  target,
});

function conv({ batch = 1, from, to, size, kernel = 3, stride = 1, groups = 1, target }) {
  const traits = [
    stride > 1 && `stride ${stride}`,
    groups > 1 && 'depthwise',
    batch > 1 && `batch ${batch}`,
  ];
  return {
    name: [`conv ${kernel}x${kernel}, ${from} to ${to} channels, ${size}x${size}`, ...traits]
      .filter(Boolean)
      .join(', '),
    kind: 'conv',
    inputs: [
      [batch, from, size, size],
      [to, from / groups, kernel, kernel],
    ],
    options: { stride, groups, padding: kernel >> 1 },
    target: target ?? ODD_SIZE_TARGET,
  };
}

const softmax = (rows, columns, target = ODD_SIZE_TARGET) => ({
  name: `softmax ${rows}x${columns}`,
  kind: 'softmax',
  inputs: [[rows, columns]],
  target,
});

const mlpStep = (batch, [a, b, c], target = ODD_SIZE_TARGET) => ({
  name: `MLP step, ${a}-${b}-${c}, batch ${batch}, SGD`,
  kind: 'mlpStep',
  inputs: [[batch, a], [b, a], [b], [c, b], [c]],
  target,
});

const classifierStep = (batch, size, [a, b], name, target = ODD_SIZE_TARGET) => ({
  name,
  kind: 'classifierStep',
  inputs: [
    [batch, 1, size, size],
    [a, 1, 3, 3],
    [a],
    [a],
    [a],
    [b, a, 3, 3],
    [b],
    [b],
    [b],
    [10, b * (size >> 2) ** 2],
    [10],
  ],
  target,
});

/**
 * ResNet-18 with its norms folded into the convolutions, in terms of a library's `layers`.
 * `weight(shape)` gives the next input.
 */
export function resnet18(layers, image, weight) {
  const conv = (x, from, to, kernel, stride, relu) =>
    layers.conv(x, weight([to, from, kernel, kernel]), weight([to]), {
      stride,
      padding: kernel >> 1,
      relu,
    });
  let x = layers.maxPool(conv(image, 3, 64, 7, 2, true));
  let from = 64;
  for (const to of [64, 64, 128, 128, 256, 256, 512, 512]) {
    const stride = to / from;
    const branch = conv(conv(x, from, to, 3, stride, true), to, to, 3, 1, false);
    x = layers.addRelu(branch, stride > 1 ? conv(x, from, to, 1, stride, false) : x);
    from = to;
  }
  return layers.linear(layers.globalMean(x), weight([1000, 512]), weight([1000]));
}

function resnetInputs() {
  const shapes = [[1, 3, 224, 224]];
  resnet18(new Proxy({}, { get: () => () => null }), null, (shape) => shapes.push(shape));
  return shapes;
}

const MILLION = [2 ** 20];

export const CLASSIFIER_STEP = classifierStep(
  64,
  28,
  [16, 32],
  "the classifier's step, batch 64, SGD",
  75,
);

const HEADLINE = [
  matmul(1024, 1024, 1024, 1.6),
  matmul(128, 128, 128, 1.4),
  conv({ from: 64, to: 64, size: 56, target: 1.6 }),
  {
    name: 'ResNet-18 forward, batch 1, norms folded',
    kind: 'resnet',
    inputs: resnetInputs(),
    target: 1.5,
  },
  softmax(1024, 1024, 1.1),
  { name: 'add, 2^20 elements', kind: 'add', inputs: [MILLION, MILLION], target: 0.95 },
  { name: 'exp, 2^20 elements', kind: 'exp', inputs: [MILLION], target: 3 },
  { name: 'sum, 2^20 elements', kind: 'sum', inputs: [MILLION], target: 2.5 },
  { name: 'transposed copy 1024x1024', kind: 'transpose', inputs: [[1024, 1024]], target: 3 },
  { name: 'add and dispose, 16 elements', kind: 'add', inputs: [[16], [16]], target: 2.5 },
  {
    name: 'batch norm forward and backward, 32x64x32x32',
    kind: 'batchNorm',
    inputs: [[32, 64, 32, 32], [64], [64], [32, 64, 32, 32]],
    target: 5,
  },
  mlpStep(128, [784, 512, 10], 1.8),
  CLASSIFIER_STEP,
];

const ODD_SIZES = [
  matmul(333, 517, 251),
  matmul(37, 53, 29),
  matmul(7, 769, 1531),
  matmul(1, 1531, 769),
  matmul(1531, 769, 1),
  conv({ from: 3, to: 21, size: 97, kernel: 7, stride: 2 }),
  conv({ from: 19, to: 37, size: 23, batch: 3 }),
  conv({ from: 45, to: 83, size: 29, stride: 2 }),
  conv({ from: 97, to: 131, size: 27, kernel: 1 }),
  conv({ from: 72, to: 72, size: 45, groups: 72 }),
  softmax(5003, 11),
  softmax(3, 50257),
  mlpStep(37, [301, 123, 7]),
  classifierStep(13, 20, [7, 11], 'a smaller classifier, batch 13, SGD'),
];

export const WORKLOADS = [
  ...HEADLINE.map((work) => ({ ...work, isOddSize: false })),
  ...ODD_SIZES.map((work) => ({ ...work, isOddSize: true })),
];

export const patternFor = ({ name }) => `^${name.replaceAll('^', '\\^')}$`;

export const LEARNING_RATE = 0.01;

export const labelsFor = (batch, classes) =>
  Array.from({ length: batch }, (_, i) => (i * 7) % classes);

/** The same inputs for every library. All but the first are scaled like freshly initialised weights. */
export function makeInputs({ inputs, kind }) {
  let state = 1;
  return inputs.map((shape, index) => {
    const numel = shape.reduce((a, b) => a * b, 1);
    const isWeight = index > 0 && shape.length > 1 && /Step|resnet/.test(kind);
    const scale = isWeight ? Math.sqrt((3 * shape[0]) / numel) : 1;
    const values = new Float32Array(numel);
    for (let i = 0; i < numel; i++) {
      state = (Math.imul(state, 1664525) + 1013904223) | 0;
      values[i] = (state / 2 ** 31) * scale;
    }
    return { shape, values };
  });
}

/** Sets a library up for a workload. `run` does the work once, and `output` is its second result. */
export async function prepare(library, workload, inputs = makeInputs(workload)) {
  const work = await library.kinds[workload.kind](inputs.map(library.input), workload.options);
  // The second result of a training step also depends on the first one's gradients.
  const first = work();
  await library.finish(await first);
  const run =
    first instanceof Promise ? () => work().then(library.finish) : () => library.finish(work());
  const start = performance.now();
  const result = await work();
  const output = await library.read(result, workload.kind);
  const firstMs = performance.now() - start;
  await library.finish(result);
  const excused = library.copies?.(work, output.length);
  return { name: library.name, run, excused, output, firstMs };
}
