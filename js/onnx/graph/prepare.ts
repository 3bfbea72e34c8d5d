// Brings a graph that has just been read into the form that the other passes expect: nodes have the
// inputs of the newest opset, and every constant is loaded.
import * as rl from '../../index';
import { located, malformed } from '../errors';
import type { Attribute } from '../format/attributes';
import { type ExternalFiles, Stored } from '../format/stored';
import { operatorOf } from '../operators/index';
import { inputsOf } from '../operators/operator';
import { type Datum, Small, shrunk, toNumbers } from '../values';
import { type Graph, graphsOf, labelOf, type Node, nodesOf, type Value } from './graph';
import type { ModelFile } from './read';

function datumOf(attribute: Attribute, files: ExternalFiles): Datum {
  if (attribute instanceof Stored) return shrunk(attribute.load(files));
  const items = [attribute].flat();
  if (!items.every((item) => typeof item === 'number')) throw malformed('expected numbers');
  const isScalar = !Array.isArray(attribute);
  const wide = () => rl.tensor(attribute as number[], { dtype: 'float64' });
  return Small.of(items as number[], isScalar) ?? wide();
}

function prepareNode(file: ModelFile, graph: Graph, node: Node, files: ExternalFiles): void {
  const operator = operatorOf(node);
  const expected = inputsOf(operator);
  const { inputs, outputs, attributes } = node;
  while (inputs.at(-1) === null) inputs.pop();
  for (const [i, { attribute, isOptional }] of expected.entries()) {
    if (attribute && attributes.has(attribute) && !inputs[i]) {
      while (inputs.length < i) inputs.push(null);
      const given = attributes.any(attribute) as Attribute;
      const value = file.newValue(graph, attribute);
      value.datum = datumOf(given, files);
      if (given instanceof Stored) value.stored = given;
      inputs[i] = value;
    }
    if (!inputs[i] && !isOptional) throw malformed(`input ${i} is missing`);
  }
  const repeats = expected.at(-1)?.repeats;
  if (repeats ? inputs.includes(null, expected.length - 1) : inputs.length > expected.length) {
    throw malformed(repeats ? 'an input is missing' : `${inputs.length} inputs are too many`);
  }
  if (outputs.length > (operator.outputs ?? 1)) {
    throw malformed(`${outputs.length} outputs are too many`);
  }
}

/** Exporters end slices at 2^63 - 1. Any number past every size means the same, and can be Small. */
export function shrinkSliceBounds(file: ModelFile): void {
  const far = Number.MAX_SAFE_INTEGER;
  for (const { op, inputs } of nodesOf(file.graph)) {
    for (const i of op === 'Slice' ? [1, 2] : []) {
      const { datum, graph, name } = inputs[i] as Value;
      if (!(datum instanceof rl.Tensor) || datum.ndim !== 1) continue;
      const bounds = Small.of(toNumbers(datum).map((at) => Math.min(Math.max(at, -far), far)));
      if (bounds) inputs[i] = Object.assign(file.newValue(graph, name), { datum: bounds });
    }
  }
}

export function prepare(file: ModelFile, files: ExternalFiles): void {
  for (const value of file.values) {
    if (value.stored) value.datum = shrunk(value.stored.load(files));
  }
  for (const graph of graphsOf(file.graph)) {
    for (const node of graph.nodes) {
      try {
        prepareNode(file, graph, node, files);
      } catch (error) {
        throw located(error, labelOf(node));
      }
    }
  }
}
