// ONNX Runtime Web on Wasm, with all graph optimisations and with weights as constants. It only infers.
import * as ort from 'onnxruntime-web/wasm';
import { resnet18 } from '../workloads.js';
import { attributes, FLOAT, floatValue, openGraph } from './onnx-graph.js';

let sessions = [];

/** The first `fed` inputs are passed on each run; `describe(op, names)` returns the output's name. */
async function session(inputs, fed, describe) {
  const node = [];
  const op = (opType, input, settings = {}) => {
    const attribute = attributes(settings);
    return node[node.push({ opType, input, output: [`y${node.length}`], attribute }) - 1].output[0];
  };
  const named = inputs.map((input, i) => ({ ...input, name: `x${i}` }));
  const output = describe(
    op,
    named.map(({ name }) => name),
  );
  const graph = {
    name: 'benchmark',
    node,
    input: named.slice(0, fed).map(({ name, shape }) => floatValue(name, shape)),
    initializer: named.slice(fed).map(({ name, shape, values }) => ({
      name,
      dims: shape,
      dataType: FLOAT,
      rawData: new Uint8Array(values.buffer),
    })),
    output: [floatValue(output)],
  };
  const created = await openGraph(graph);
  sessions.push(created);
  const feeds = Object.fromEntries(
    named.slice(0, fed).map(({ name, shape, values }) => [name, new ort.Tensor(values, shape)]),
  );
  const run = async () => (await created.run(feeds))[output];
  return Object.assign(run, { fed: named.slice(0, fed).map(({ values }) => values) });
}

/** Repeats the copies that a run makes into its memory and out of it, which the others are spared. */
function copies({ fed }, outputLength) {
  const [inputs, output] = [
    fed.map((values) => values.slice()),
    new Float32Array(outputLength).fill(1),
  ];
  return () => {
    for (const [i, values] of fed.entries()) inputs[i].set(values);
    new Float32Array(outputLength).set(output);
  };
}

const windowOf = (stride, padding) => ({ strides: [stride, stride], pads: Array(4).fill(padding) });

const layersOf = (op) => ({
  conv(x, weight, bias, { stride, padding, relu }) {
    const y = op('Conv', [x, weight, bias], windowOf(stride, padding));
    return relu ? op('Relu', [y]) : y;
  },
  maxPool: (x) => op('MaxPool', [x], { kernel_shape: [3, 3], ...windowOf(2, 1) }),
  addRelu: (a, b) => op('Relu', [op('Add', [a, b])]),
  globalMean: (x) => op('Flatten', [op('GlobalAveragePool', [x])]),
  linear: (x, weight, bias) => op('Gemm', [x, weight, bias], { transB: 1 }),
});

const single = (type, fed) => (inputs) => session(inputs, fed, (op, names) => op(type, names));

const kinds = {
  matmul: single('MatMul', 1),
  conv: (inputs, { stride, padding, groups }) =>
    session(inputs, 1, (op, names) =>
      op('Conv', names, { ...windowOf(stride, padding), group: groups }),
    ),
  softmax: single('Softmax', 1),
  add: single('Add', 2),
  exp: single('Exp', 1),
  sum: single('ReduceSum', 1),
  transpose: single('Transpose', 1),
  resnet: (inputs) =>
    session(inputs, 1, (op, [image, ...weights]) =>
      resnet18(layersOf(op), image, () => weights.shift()),
    ),
};

export function onnxRuntime(modules) {
  ort.env.wasm.numThreads = 1;
  ort.env.wasm.wasmPaths = `${modules}/onnxruntime-web/dist/`;
  return {
    name: 'onnxruntime-web',
    kinds,
    whyAbsent: 'It only infers, so it has no gradients or training steps',
    copies,
    input: (input) => input,
    read: (result) => result.data,
    finish: (result) => result.dispose(),
    async clear() {
      await Promise.all(sessions.map((created) => created.release()));
      sessions = [];
    },
  };
}
