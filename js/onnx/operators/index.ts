// The table of operators.
import { malformed, quoted } from '../errors';
import { type Graph, type Node, nodesOf } from '../graph/graph';
import { activations } from './activations';
import { attention } from './attention';
import { control } from './control';
import { convolution } from './convolution';
import { creation } from './creation';
import { detection } from './detection';
import { elementwise } from './elementwise';
import { fused } from './fused';
import { indexing } from './indexing';
import { layout } from './layout';
import { losses } from './losses';
import { normalization } from './normalization';
import type { Operator, Operators } from './operator';
import { pooling } from './pooling';
import { products } from './products';
import { quantized } from './quantized';
import { recurrent } from './recurrent';
import { reductions } from './reductions';
import { resampling } from './resampling';
import { signal } from './signal';

export const NEWEST_OPSET = 28;

export const FAMILIES: Record<string, Operators> = {
  Elementwise: elementwise,
  Activations: activations,
  Reductions: reductions,
  Layout: layout,
  Indexing: indexing,
  Creation: creation,
  Products: products,
  Convolution: convolution,
  Pooling: pooling,
  Resampling: resampling,
  Normalization: normalization,
  Attention: attention,
  Recurrent: recurrent,
  Quantized: quantized,
  Signal: signal,
  Detection: detection,
  Losses: losses,
  Control: control,
};

const STANDARD = new Map(Object.values(FAMILIES).flatMap((family) => Object.entries(family)));

/** For the nodes of a graph in which `unsupportedIn` found nothing. */
export const operatorOf = ({ op }: Node): Operator => STANDARD.get(op) ?? fused[op];

/** The operators of a graph that cannot run, each once. */
export function unsupportedIn(graph: Graph): string[] {
  const names = nodesOf(graph).flatMap(({ op, opset }) => {
    const operator = STANDARD.get(op);
    if (!operator) return op;
    return opset < (operator.since ?? 1) || opset > NEWEST_OPSET ? `${op} (opset ${opset})` : [];
  });
  return [...new Set(names)].sort();
}

export function checkSupported(graph: Graph): void {
  const names = unsupportedIn(graph).map((name) => quoted(name).slice(1, -1));
  if (names.length) throw malformed(`these operators are not supported: ${names.join(', ')}`);
}
