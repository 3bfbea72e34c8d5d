// A model's graph, as the passes of loading see it.
import { quoted } from '../errors';
import type { Attributes } from '../format/attributes';
import type { Field } from '../format/message';
import type { Stored } from '../format/stored';
import type { Declared } from '../format/types';
import type { Datum } from '../values';

export interface Value {
  name: string;
  /** Its place among the values of a run. */
  slot: number;
  /** The graph that defines it. */
  graph: Graph;
  producer?: Node;
  /** How many nodes and graph outputs read it. */
  uses: number;
  /** The tensor in the file, for an initializer or a Constant. */
  stored?: Stored;
  isInitializer?: boolean;
  /** The names of the values that the exporter computed it from, if it noted them. */
  origins?: string[];
  /** Known at load. */
  datum?: Datum;
  /** A parameter or a persistent buffer. It may change after loading, so nothing is folded from it. */
  isState?: boolean;
  /** The datum is a view: the model holds its transpose. */
  isTransposed?: boolean;
}

export interface Node {
  op: string;
  name: string;
  opset: number;
  attributes: Attributes;
  /** Null where an optional one is left out. */
  inputs: (Value | null)[];
  outputs: (Value | null)[];
  subgraphs: Map<string, Graph>;
  /** The path of the PyTorch module that the node came from, if the exporter noted it. */
  modulePath: string;
  place: Field;
}

export interface Graph {
  inputs: Value[];
  outputs: Value[];
  /** What the file says of the outputs. */
  declared: Declared[];
  /** Each comes after those that it reads from. */
  nodes: Node[];
  /** The values of enclosing graphs that this one reads. */
  captures: Set<Value>;
}

export const present = <T>(items: (T | null | undefined)[]): T[] =>
  items.filter((item): item is T => item !== null && item !== undefined);

/** Every value that a node reads, also from inside its subgraphs. */
export const readsOf = (node: Node): Value[] => [
  ...present(node.inputs),
  ...[...node.subgraphs.values()].flatMap((graph) => [...graph.captures]),
];

/** The graph and all those in it, outer ones first. */
export const graphsOf = (graph: Graph): Graph[] => [
  graph,
  ...graph.nodes.flatMap((node) => [...node.subgraphs.values()].flatMap(graphsOf)),
];

export const nodesOf = (graph: Graph): Node[] => graphsOf(graph).flatMap(({ nodes }) => nodes);

/** How errors and the profiler name a node. Without a name of its own, it goes by its output. */
export const labelOf = ({ op, name, outputs }: Node): string =>
  `${op} ${quoted(name || (present(outputs)[0]?.name ?? ''))}`;
