// Writes a small ONNX graph, and opens it in ONNX Runtime Web with all graph optimisations.
import * as ort from 'onnxruntime-web/wasm';
import schema from '../node_modules/onnxruntime-web/lib/onnxjs/ort-schema/protobuf/onnx.js';

const { onnx } = schema;
const { INT, INTS } = onnx.AttributeProto.AttributeType;

export const { FLOAT, INT8, UINT8 } = onnx.TensorProto.DataType;

/** A node's attributes, from integers and lists of them by name. */
export const attributes = (values) =>
  Object.entries(values).map(([name, value]) =>
    Array.isArray(value) ? { name, type: INTS, ints: value } : { name, type: INT, i: value },
  );

/** A graph's input, or its output, which needs no shape. */
export function floatValue(name, sizes) {
  const shape = sizes && { dim: sizes.map((dimValue) => ({ dimValue })) };
  return { name, type: { tensorType: { elemType: FLOAT, shape } } };
}

export function openGraph(graph, ...otherOpsets) {
  const opsetImport = [{ version: 17 }, ...otherOpsets];
  const model = onnx.ModelProto.encode({ irVersion: 8, opsetImport, graph }).finish();
  return ort.InferenceSession.create(model, { graphOptimizationLevel: 'all' });
}
