// What `rushlight inspect` shows of a model. It loads no tensor, and works whatever the operators.
import type { Source } from '../io/source';
import { nodesOf } from './graph/graph';
import { unsupportedIn } from './operators/index';
import { readModelFile } from './sources';

export async function describeModel(source: Source) {
  const { file } = await readModelFile(source, {}, 'inspect');
  const { opset, graph, inputs, outputs, values } = file;
  const weights = values.flatMap(({ stored }) =>
    stored ? { name: stored.name, dtype: stored.type, shape: stored.shape } : [],
  );
  const nodes = nodesOf(graph).length;
  return { opset, nodes, inputs, outputs, weights, unsupported: unsupportedIn(graph) };
}
