// Does at load what does not depend on the inputs, and drops what no output depends on.
import * as rl from '../../index';
import { operatorOf } from '../operators/index';
import { compileNode } from '../program';
import { countOf, type Datum, shrunk } from '../values';
import { type Graph, graphsOf, type Node, present, readsOf, type Value } from './graph';

// What is larger is worked out on each run, so that no weight is kept in two forms.
const MOST_FOLDED = 2 ** 16;

const isSlight = ({ shape }: Datum): boolean => countOf(shape) <= MOST_FOLDED;

const isConstant = ({ datum, isState }: Value): boolean => datum !== undefined && !isState;

function evaluate(node: Node): (Datum | undefined)[] | null {
  const step = compileNode(node);
  try {
    return rl.scope(() => {
      const results = step.run(node.inputs.map((input) => input?.datum));
      return present(results).every(isSlight) ? results.map((x) => x && shrunk(x)) : null;
    });
  } catch (error) {
    // The node may lie in a branch that is never taken. If it runs, it fails then.
    if (error instanceof rl.RushlightError && error.code !== 'CRASH') return null;
    throw error;
  }
}

/** Whether the node's outputs are now constants. */
function fold(node: Node): boolean {
  const inputs = present(node.inputs);
  if (operatorOf(node).runsLate || !inputs.every(isConstant)) return false;
  const passesOn = node.op === 'Constant' && inputs.length === 1;
  if (!passesOn && !inputs.every(({ datum }) => isSlight(datum as Datum))) return false;
  const results = passesOn ? [inputs[0].datum] : evaluate(node);
  if (!results) return false;
  for (const [i, output] of node.outputs.entries()) {
    if (output) Object.assign(output, { datum: results[i], producer: undefined });
  }
  return true;
}

export function foldConstants(root: Graph): void {
  for (const graph of graphsOf(root)) graph.nodes = graph.nodes.filter((node) => !fold(node));
}

/** Also counts the uses of each value afresh. */
export function dropDeadNodes(root: Graph, values: Value[]): void {
  for (const value of values) value.uses = 0;
  const sweep = (graph: Graph): void => {
    graph.captures.clear();
    const use = (value: Value) => {
      value.uses++;
      if (value.graph !== graph) graph.captures.add(value);
    };
    graph.outputs.forEach(use);
    const isLive = (node: Node): boolean => {
      if (!node.outputs.some((output) => output?.uses)) return false;
      node.subgraphs.forEach(sweep);
      readsOf(node).forEach(use);
      return true;
    };
    graph.nodes = graph.nodes.reverse().filter(isLive).reverse();
  };
  sweep(root);
}
