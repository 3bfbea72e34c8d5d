// Reads a ModelProto into a graph whose names are resolved and whose nodes are in order. It loads no
// tensor.
import { malformed, quoted } from '../errors';
import { type Attribute, Attributes, readAttribute } from '../format/attributes';
import { Message } from '../format/message';
import { Stored } from '../format/stored';
import { type Declared, readDeclared } from '../format/types';
import { type Graph, labelOf, type Node, present, readsOf, type Value } from './graph';

const MOST_DEPTH = 32;

const MODEL = { irVersion: 1, graph: 7, opsets: 8 };
export const GRAPH = {
  node: 1,
  initializer: 5,
  input: 11,
  output: 12,
  valueInfo: 13,
  sparseInitializer: 15,
};
const NODE = { input: 1, output: 2, name: 3, op: 4, attribute: 5, domain: 7, metadata: 9 };
const VALUE_INFO = { name: 1, metadata: 4 };
const ATTRIBUTE = { name: 1, graph: 6 };

const isStandard = (domain: string) => domain === '' || domain === 'ai.onnx';

/** The names in sight: those of a graph, and then those of the graphs around it. */
interface Scope {
  graph: Graph;
  names: Map<string, Value>;
  outer: Scope | null;
  depth: number;
}

function resolve(scope: Scope, name: string): Value {
  const own = scope.names.get(name);
  if (own) return own;
  if (!scope.outer) throw malformed(`the value ${quoted(name)} is read, but nothing makes it`);
  const captured = resolve(scope.outer, name);
  scope.graph.captures.add(captured);
  return captured;
}

/** Keeps the file's order where it is valid, since that decides how long values live. */
function sorted(graph: Graph): Node[] {
  const done = new Set<Node>();
  const started = new Set<Node>();
  const stack = graph.nodes.toReversed();
  for (let node = stack.at(-1); node; node = stack.at(-1)) {
    if (started.has(node)) {
      done.add(stack.pop() as Node);
      continue;
    }
    started.add(node);
    for (const { producer, graph: home } of readsOf(node)) {
      if (!producer || home !== graph || done.has(producer)) continue;
      if (started.has(producer)) throw malformed(`the graph has a cycle through ${labelOf(node)}`);
      stack.push(producer);
    }
  }
  return [...done];
}

// PyTorch's two exporters note it in the node's name and in its metadata.
function modulePathOf(message: Message): string {
  const scopes = message.entries(NODE.metadata).get('pkg.torch.onnx.name_scopes');
  if (scopes) return scopes.split("'").at(-4) ?? '';
  const name = message.text(NODE.name);
  return name.startsWith('/') ? name.split('/').slice(1, -1).join('.') : '';
}

function originsOf(info: Message): string[] | undefined {
  const list = info.entries(VALUE_INFO.metadata).get('pkg.onnxscript.optimizer.folded_from');
  return list?.split("'").filter((_, i) => i % 2);
}

export class ModelFile {
  readonly message: Message;
  readonly irVersion: number;
  readonly opset: number;
  readonly values: Value[] = [];
  /** Every tensor in the file, also those in attributes. */
  readonly tensors: Stored[] = [];
  readonly graph: Graph;
  readonly inputs: Declared[];
  readonly outputs: Declared[];

  constructor(bytes: Uint8Array) {
    this.message = Message.of(bytes);
    const graph = this.message.message(MODEL.graph);
    const opsets = this.message.messages(MODEL.opsets);
    if (!graph || opsets.length === 0) {
      const lack = graph ? 'names no opset' : 'holds no graph';
      throw malformed(`the file is truncated, or is not an ONNX model: it ${lack}`);
    }
    this.irVersion = this.message.int(MODEL.irVersion);
    this.opset = opsets.findLast((opset) => isStandard(opset.text(1)))?.int(2) ?? 0;
    this.graph = this.readGraph(graph, null);
    const fed = new Set(this.graph.inputs.map(({ name }) => name));
    const inputs = graph.messages(GRAPH.input).map(readDeclared);
    this.inputs = inputs.filter(({ name }) => fed.has(name));
    this.outputs = this.graph.declared;
  }

  newValue(graph: Graph, name: string): Value {
    const value = { name, slot: this.values.length, graph, uses: 0 };
    this.values.push(value);
    return value;
  }

  private define({ graph, names }: Scope, name: string): Value {
    if (names.has(name)) throw malformed(`the value ${quoted(name)} is made twice`);
    const value = this.newValue(graph, name);
    names.set(name, value);
    return value;
  }

  private readGraph(message: Message, outer: Scope | null): Graph {
    const declared = message.messages(GRAPH.output).map(readDeclared);
    const graph: Graph = { inputs: [], outputs: [], declared, nodes: [], captures: new Set() };
    const scope = { graph, names: new Map(), outer, depth: (outer?.depth ?? 0) + 1 };
    if (scope.depth > MOST_DEPTH) throw malformed(`graphs nest more than ${MOST_DEPTH} deep`);
    if (message.has(GRAPH.sparseInitializer)) throw malformed('sparse tensors are not supported');
    for (const tensor of message.messages(GRAPH.initializer)) {
      const stored = new Stored(tensor);
      this.tensors.push(stored);
      Object.assign(this.define(scope, stored.name), { stored, isInitializer: true });
    }
    for (const info of message.messages(GRAPH.valueInfo)) {
      const value = scope.names.get(info.text(VALUE_INFO.name));
      if (value) value.origins = originsOf(info);
    }
    const names = message.messages(GRAPH.input).map((info) => info.text(VALUE_INFO.name));
    // Older files list their initializers among the inputs.
    const fed = names.filter((name) => !scope.names.has(name));
    graph.inputs = fed.map((name) => this.define(scope, name));
    const nodes = message.messages(GRAPH.node);
    const outputs = nodes.map((node) =>
      node.texts(NODE.output).map((name) => (name ? this.define(scope, name) : null)),
    );
    graph.nodes = nodes.map((node, i) => this.readNode(node, outputs[i], scope));
    graph.outputs = declared.map(({ name }) => resolve(scope, name));
    graph.nodes = sorted(graph);
    return graph;
  }

  private readNode(message: Message, outputs: Node['outputs'], scope: Scope): Node {
    const attributes = new Map<string, Attribute>();
    const subgraphs = new Map<string, Graph>();
    for (const attribute of message.messages(NODE.attribute)) {
      const name = attribute.text(ATTRIBUTE.name);
      const subgraph = attribute.message(ATTRIBUTE.graph);
      if (subgraph) {
        subgraphs.set(name, this.readGraph(subgraph, scope));
        continue;
      }
      const value = readAttribute(attribute);
      if (value instanceof Stored) this.tensors.push(value);
      attributes.set(name, value);
    }
    const domain = message.text(NODE.domain);
    const node: Node = {
      op: (isStandard(domain) ? '' : `${domain}.`) + message.text(NODE.op),
      name: message.text(NODE.name),
      opset: this.opset,
      attributes: new Attributes(attributes),
      inputs: message.texts(NODE.input).map((name) => (name ? resolve(scope, name) : null)),
      outputs,
      subgraphs,
      modulePath: modulePathOf(message),
      place: message.place,
    };
    for (const output of present(outputs)) output.producer = node;
    return node;
  }
}
