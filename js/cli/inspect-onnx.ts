// `rushlight inspect`, for ONNX models.
import { describeModel } from '../onnx/describe';
import type { Declared } from '../onnx/format/types';
import { table, toJson } from './text';

/** The format has no mark of its own, so the name decides. */
export const isOnnx = (path: string): boolean => /\.onnx$/i.test(path);

function part(title: string, rows: string[][]): string[] {
  return ['', `${title}:`, ...(rows.length > 0 ? table(rows) : ['  none'])];
}

const rowOf = ({ name, dtype, shape }: Declared) => [
  name,
  dtype,
  shape ? `[${shape.join(', ')}]` : 'any shape',
];

export async function inspectOnnx(path: string, json?: boolean): Promise<string> {
  const model = await describeModel(path);
  if (json) return toJson(model);
  const { opset, nodes, inputs, outputs, weights, unsupported } = model;
  return [
    `ONNX model of opset ${opset}, with ${nodes} nodes`,
    ...part('Inputs', inputs.map(rowOf)),
    ...part('Outputs', outputs.map(rowOf)),
    ...part('Weights', weights.map(rowOf)),
    ...part(
      'Unsupported operators',
      unsupported.map((name) => [name]),
    ),
  ].join('\n');
}
