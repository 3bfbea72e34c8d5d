// Turns a graph into a list of steps, and runs them.
import * as rl from '../index';
import { closeScope, openScope, passOutwards } from '../runtime/handle';
import { place } from '../runtime/place';
import { located, malformed } from './errors';
import { type Graph, labelOf, type Node, readsOf, type Value } from './graph/graph';
import { operatorOf } from './operators/index';
import { type Context, kindOf } from './operators/operator';
import { type Datum, Small, toNumber, toNumbers, toTensor } from './values';

/** The values of one run, by their slots. Subgraphs share it with the graph around them. */
export type Frame = (Datum | undefined)[];

/** Runs a graph. The tensors that it returns are new handles, in the caller's scope. */
export type Program = (frame: Frame, inputs: Datum[]) => Datum[];

type Data = (Datum | undefined)[];

interface Step {
  /** Makes its temporaries in the caller's scope. */
  run(inputs: Data, frame?: Frame): Data;
  /** The result, if it can be had without the core. */
  shortcut(inputs: Data): Small | undefined;
}

const same = (datum: Datum) => datum;

const CONVERSIONS: Record<string, (datum: Datum) => unknown> = {
  n: toNumber,
  l: toNumbers,
  d: same,
  D: same,
};

// Each value has a handle of its own, so that freeing one leaves the others.
const anotherHandle = (datum: Datum): Datum =>
  datum instanceof Small ? datum : datum.to(datum.dtype);

const isSmall = (datum: Datum | undefined) => datum === undefined || datum instanceof Small;

function buildStep(node: Node): Step {
  const operator = operatorOf(node);
  const { attributes, opset, outputs } = node;
  let running: Frame = [];
  const context: Context = {
    opset,
    inputs: node.inputs.length,
    outputs: outputs.length,
    wants: (i) => (outputs[i]?.uses ?? 0) > 0,
    subgraph(name, inputCount, outputCount) {
      const graph = node.subgraphs.get(name);
      if (graph?.inputs.length !== inputCount || graph.outputs.length !== outputCount) {
        throw malformed(
          `${name} must be a graph with ${inputCount} inputs and ${outputCount} outputs`,
        );
      }
      const program = compile(graph);
      return { run: (inputs) => program(running, inputs), outputs: graph.declared };
    },
  };
  const kernel = operator.build(attributes, context) as (...inputs: unknown[]) => Datum | Data;
  const [unknown] = attributes.unread;
  if (unknown !== undefined) {
    throw malformed(`the attribute ${JSON.stringify(unknown)} is not supported`);
  }
  const small = operator.small?.(attributes);
  const conversions = node.inputs.map((_, i) => CONVERSIONS[kindOf(operator, i)] ?? toTensor);
  return {
    shortcut: (inputs) =>
      small && inputs.every(isSmall) ? small(...(inputs as Small[])) : undefined,
    run(inputs, frame = []) {
      running = frame;
      const result = kernel(...inputs.map((datum, i) => datum && conversions[i](datum)));
      const results = Array.isArray(result) ? result : [result];
      return outputs.map((_, i) => {
        const datum = context.wants(i) ? results[i] : undefined;
        if (!datum && context.wants(i)) throw malformed(`it has no output ${i}`);
        const isShared = datum && (inputs.includes(datum) || results.indexOf(datum) < i);
        return isShared ? anotherHandle(datum) : datum;
      });
    },
  };
}

export function compileNode(node: Node): Step {
  try {
    return buildStep(node);
  } catch (error) {
    throw located(error, labelOf(node));
  }
}

/** For each node, the values that no later one reads. */
function lastUses(graph: Graph): number[][] {
  const later = new Set<Value>(graph.outputs);
  const isLast = (value: Value) =>
    value.graph === graph && value.producer && !later.has(value) && later.add(value);
  const slotsFreedBy = (node: Node) =>
    readsOf(node)
      .filter(isLast)
      .map(({ slot }) => slot);
  return graph.nodes.toReversed().map(slotsFreedBy).reverse();
}

// As `rl.scope`, without its search of the results, which shows in the time of a small model.
function runScoped(step: Step, inputs: Data, frame: Frame): Data {
  openScope();
  try {
    const results = step.run(inputs, frame);
    for (const result of results) if (result instanceof rl.Tensor) passOutwards(result);
    return results;
  } finally {
    closeScope();
  }
}

const NO_SLOT = -1;
const slotsOf = (values: (Value | null)[]) => values.map((value) => value?.slot ?? NO_SLOT);

export function compile(graph: Graph): Program {
  const frees = lastUses(graph);
  const steps = graph.nodes.map((node, i) => ({
    ...compileNode(node),
    label: labelOf(node),
    inputs: slotsOf(node.inputs),
    outputs: slotsOf(node.outputs),
    frees: frees[i],
  }));
  const [inputSlots, outputSlots] = [slotsOf(graph.inputs), slotsOf(graph.outputs)];

  function runStep(step: (typeof steps)[number], frame: Frame): void {
    const inputs = step.inputs.map((slot) => (slot === NO_SLOT ? undefined : frame[slot]));
    const small = step.shortcut(inputs);
    const results = small
      ? [small]
      : rl.profiler.recordFunction(step.label, () => runScoped(step, inputs, frame));
    for (let i = 0; i < results.length; i++) if (results[i]) frame[step.outputs[i]] = results[i];
    for (const slot of step.frees) {
      const spent = frame[slot];
      if (spent instanceof rl.Tensor) spent.dispose();
    }
  }

  return (frame, inputs) =>
    rl.scope(() => {
      for (const [i, slot] of inputSlots.entries()) frame[slot] = inputs[i];
      const outer = place.current;
      try {
        for (const step of steps) {
          place.current = step.label;
          runStep(step, frame);
        }
      } catch (error) {
        throw located(error, place.current);
      } finally {
        place.current = outer;
      }
      return outputSlots.map((slot) => anotherHandle(frame[slot] as Datum));
    });
}
