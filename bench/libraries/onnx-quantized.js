// One row times each of some quantised weights, in ONNX Runtime Web, as a single graph.
import { randomBytes } from 'node:crypto';
import * as ort from 'onnxruntime-web/wasm';
import { attributes, FLOAT, floatValue, INT8, openGraph, UINT8 } from './onnx-graph.js';

const countOf = (dims) => dims.reduce((a, b) => a * b);
const bytes = (dataType, dims) => ({ dataType, dims, rawData: randomBytes(countOf(dims)) });

function scales(count) {
  const values = Float32Array.from({ length: count }, Math.random);
  return { dataType: FLOAT, dims: [count], rawData: new Uint8Array(values.buffer) };
}

// Accuracy level 4 lets it round the input to 8 bits, as rushlight does.
const PRODUCTS = {
  8: (n, k) => ['DynamicQuantizeMatMul', [bytes(INT8, [k, n]), scales(n)], {}],
  4: (n, k) => [
    'MatMulNBits',
    [bytes(UINT8, [n, k / 32, 16]), scales((n * k) / 32)],
    { K: k, N: n, bits: 4, block_size: 32, accuracy_level: 4 },
  ],
};

/** `shapes` are `[out, in]`. Returns the operator's name and a function that runs the products. */
export async function quantizedProducts(shapes, bits) {
  ort.env.wasm.numThreads = 1;
  const initializer = [];
  const node = shapes.map(([n, k], i) => {
    const [opType, constants, settings] = PRODUCTS[bits](n, k);
    const named = constants.map((constant, j) => ({ ...constant, name: `w${i}.${j}` }));
    initializer.push(...named);
    const input = [`x${k}`, ...named.map(({ name }) => name)];
    const attribute = attributes(settings);
    return { opType, domain: 'com.microsoft', input, output: [`y${i}`], attribute };
  });
  const results = node.map(({ output }) => output[0]);
  node.push({
    opType: 'Concat',
    input: results,
    output: ['y'],
    attribute: attributes({ axis: 1 }),
  });
  const widths = [...new Set(shapes.map(([, k]) => k))];
  const graph = {
    name: 'products',
    node,
    initializer,
    input: widths.map((k) => floatValue(`x${k}`, [1, k])),
    output: [floatValue('y')],
  };
  const session = await openGraph(graph, { domain: 'com.microsoft', version: 1 });
  const row = (k) => new ort.Tensor(Float32Array.from({ length: k }, Math.random), [1, k]);
  const feeds = Object.fromEntries(widths.map((k) => [`x${k}`, row(k)]));
  return { name: node[0].opType, run: () => session.run(feeds) };
}
