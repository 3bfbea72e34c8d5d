// Decides which of a file's tensors are parameters. ONNX does not say, so it goes by their use.
import * as rl from '../../index';
import type { Field } from '../format/message';
import { isFloat } from '../format/types';
import { operatorOf } from '../operators/index';
import { kindOf } from '../operators/operator';
import { type Graph, type Node, nodesOf, present, type Value } from './graph';
import type { ModelFile } from './read';

/** A tensor that the model's state holds. */
export interface Weight {
  value: Value;
  /** For people: the file's name for it, unless an exporter made that up. */
  name: string;
  isTrainable: boolean;
}

/** The layer that a value is the weight, the bias or a statistic of. */
interface Role {
  node: Node;
  kind: string;
}

// What PyTorch's exporters call the tensors that they compute: onnx::MatMul_787, val_12 and so on.
const MADE_UP =
  /^(onnx::|\/|\d+$|(val|unsqueeze|expand|view|arange|triu|tril|masked_fill|_to_copy)(_\d+)?$)/;

const STATISTIC = /running_(mean|var)$|inv_freq$/;

/** The entry of the PyTorch model's state that the exporter computed a value from. */
const stateBehind = ({ origins }: Value): string | undefined =>
  origins?.find((name) => /\.|weight|bias/.test(name) && !STATISTIC.test(name));

// Masks hold minus infinity, or something that stands for it.
const LARGEST_WEIGHT = 1e4;

const isFloatInitializer = ({ isInitializer, datum }: Value): boolean =>
  isInitializer === true && datum instanceof rl.Tensor && datum.isFloatingPoint();

/**
 * Exporters store equal weights once, such as the zeros of new biases, and hand them out through
 * Identity nodes. Each becomes an initializer of its own. Returns where those nodes were.
 */
export function untie(file: ModelFile): Map<Value, Field> {
  const { graph, irVersion } = file;
  const places = new Map<Value, Field>();
  // Before version 4, an exported initializer would also have to be listed as an input.
  if (irVersion < 4) return places;
  const outputs = new Set(graph.outputs);
  graph.nodes = graph.nodes.filter(({ op, inputs: [source], outputs: [copy], place }) => {
    if (op !== 'Identity' || !source || !copy || outputs.has(copy)) return true;
    if (!isFloatInitializer(source) || source.datum?.shape.length === 0) return true;
    const datum = (source.datum as rl.Tensor).clone();
    Object.assign(copy, { datum, isInitializer: true, producer: undefined });
    places.set(copy, place);
    return false;
  });
  return places;
}

const carriesGradient = (node: Node, input: number): boolean =>
  /[A-Z]/.test(kindOf(operatorOf(node), input)) &&
  (node.op !== 'Cast' || isFloat(node.attributes.dtype('to') ?? ''));

/** The values that a gradient reaches from `outputs`. */
function reachedFrom(outputs: Value[]): Set<Value> {
  // A Set's iterator also yields what is added on the way.
  const reached = new Set(outputs);
  const seen = new Set<Node>();
  for (const { producer } of reached) {
    if (!producer || seen.has(producer)) continue;
    seen.add(producer);
    for (const [i, input] of producer.inputs.entries()) {
      if (input && carriesGradient(producer, i)) reached.add(input);
    }
    for (const subgraph of producer.subgraphs.values()) {
      for (const output of subgraph.outputs) reached.add(output);
    }
  }
  return reached;
}

function findRoles(graph: Graph): Map<Value, Role> {
  const roles = new Map<Value, Role>();
  for (const node of nodesOf(graph).reverse()) {
    const operator = operatorOf(node);
    const passed = operator.moves ? present(node.outputs).find((v) => roles.has(v)) : undefined;
    for (const [i, input] of node.inputs.entries()) {
      const kind = kindOf(operator, i);
      if (input && 'WBs'.includes(kind)) roles.set(input, { node, kind });
      else if (input && passed && kind === 'T') roles.set(input, roles.get(passed) as Role);
    }
    const operands = node.inputs.map((input) => input?.producer?.op);
    const addsToProduct = node.op === 'Add' && operands.includes('MatMul');
    const bias = addsToProduct && node.inputs.find((v) => v?.datum?.shape.length === 1);
    if (bias) roles.set(bias, { node, kind: 'B' });
    const rescales = node.op === 'Mul' && operands.includes('DynamicQuantizeLinear');
    if (rescales) for (const scale of present(node.inputs)) roles.set(scale, { node, kind: 's' });
  }
  return roles;
}

function looksLearned(value: Value, role: Role | undefined): boolean {
  const { name, origins } = value;
  const tensor = value.datum as rl.Tensor;
  if (tensor.ndim === 0 || tensor.numel() === 0 || STATISTIC.test(name)) return false;
  if (role) return role.kind !== 's' && !origins?.every((origin) => MADE_UP.test(origin));
  // The older exporter keeps its constants in nodes, so its initializers come from the model's state.
  const isState = !MADE_UP.test(name) || (name.startsWith('onnx::') && tensor.numel() > 1);
  if (!(origins ? stateBehind(value) : isState)) return false;
  return rl.scope(() => tensor.abs().amax().item() < LARGEST_WEIGHT);
}

/** The paths that named biases give away for the products that they are added to. */
function pathsFromBiases(graph: Graph): Map<Node, string> {
  const paths = new Map<Node, string>();
  for (const { op, inputs } of nodesOf(graph)) {
    const bias = op === 'Add' && inputs.find((v) => v?.uses === 1 && v.name.endsWith('.bias'));
    const product = inputs.find((value) => value?.producer?.op === 'MatMul')?.producer;
    if (bias && product) paths.set(product, bias.name.slice(0, -'.bias'.length));
  }
  return paths;
}

function nameOf({ name }: Value, role: Role | undefined, paths: Map<Node, string>): string {
  if (!role || !MADE_UP.test(name)) return name;
  const { node, kind } = role;
  const path = paths.get(node) || node.modulePath || node.name.replace(/^node_|^\//, '');
  return path ? `${path}.${kind === 'B' ? 'bias' : 'weight'}` : name;
}

// Which input is the weight.
const PRODUCTS = new Map([
  ['MatMul', 1],
  ['MatMulInteger', 1],
  ['QLinearMatMul', 3],
]);

/**
 * Exporters transpose the weights of linear layers. PyTorch's layout is the faster one for few rows,
 * so those weights are turned back, and so are int8 ones, whose kernel needs it.
 */
export function transposeWeights(graph: Graph): void {
  const uses = new Map<Value, number>();
  for (const { op, inputs } of nodesOf(graph)) {
    const weight = inputs[PRODUCTS.get(op) ?? -1];
    if (!weight?.isInitializer || weight.datum?.shape.length !== 2) continue;
    const isExported = MADE_UP.test(weight.name) || stateBehind(weight) !== undefined;
    if (isExported || op !== 'MatMul') uses.set(weight, (uses.get(weight) ?? 0) + 1);
  }
  for (const [weight, count] of uses) {
    if (count < weight.uses) continue;
    const stored = weight.datum as rl.Tensor;
    weight.datum = rl.scope(() => stored.t().contiguous().t());
    weight.isTransposed = true;
    stored.dispose();
  }
}

/** In the order of their first use. */
export function findWeights(file: ModelFile): Weight[] {
  const { graph, outputs } = file;
  const reached = reachedFrom(graph.outputs.filter((_, i) => isFloat(outputs[i].dtype)));
  const roles = findRoles(graph);
  const paths = pathsFromBiases(graph);
  const used = new Set(nodesOf(graph).flatMap(({ inputs }) => present(inputs)));
  return [...used].filter(isFloatInitializer).flatMap((value): Weight[] => {
    const role = roles.get(value);
    const isTrainable = reached.has(value) && looksLearned(value, role);
    if (!isTrainable && role?.kind !== 's') return [];
    const name = isTrainable ? (stateBehind(value) ?? nameOf(value, role, paths)) : value.name;
    return [{ value, name, isTrainable }];
  });
}
