// The description of an operator.
import type { Tensor } from '../../index';
import type { Attributes } from '../format/attributes';
import type { Declared } from '../format/types';
import type { Datum, Small } from '../values';

export interface Subgraph {
  /** The tensors that it returns are new handles, in the caller's scope. */
  run(inputs: Datum[]): Datum[];
  outputs: Declared[];
}

/** What an operator may ask about its node, beside the attributes. */
export interface Context {
  opset: number;
  /** How many outputs the node lists. */
  outputs: number;
  /** Whether anything reads an output. */
  wants(output: number): boolean;
  subgraph(name: string, inputs: number, outputs: number): Subgraph;
  inputs: number;
}

export type Numbers = readonly number[];

/** It gets undefined for an input that is left out, and may return that for an unwanted output. */
export type Kernel = (...inputs: never[]) => Datum | (Datum | undefined)[];

/** A shortcut for when every input is a `Small`. It returns undefined to leave the work to the kernel. */
export type SmallKernel = (...inputs: Small[]) => Small | undefined;

export interface Operator {
  /**
   * A letter for each input, which says what the kernel gets:
   *
   *     T  a tensor, through which gradients flow      n  a number
   *     W  the same, where a layer has its weight      l  a list of numbers
   *     B  the same, where a layer has its bias        d  a tensor or a Small, with no gradient
   *     t  a tensor that gets no gradient              D  the same, with one
   *     s  the same, holding running statistics
   *
   * `?` marks an optional input and `*` any number of them. In `l:axes`, older opsets have the
   * attribute `axes` in the input's place.
   */
  inputs: string;
  /** Reads the attributes, all of them, and returns the kernel. */
  build(attributes: Attributes, context: Context): Kernel;
  small?(attributes: Attributes): SmallKernel;
  /** The most outputs that it has. The default is 1. */
  outputs?: number;
  /** The oldest opset whose meaning the kernel has. Without it, any will do. */
  since?: number;
  /** It only rearranges its data, so a weight that passes through is still a weight. */
  moves?: boolean;
  /** It is never folded at load, since it draws random numbers or may run for long. */
  runsLate?: boolean;
}

export type Operators = Record<string, Operator>;

/** An operator with no attributes. */
export const plain = (inputs: string, kernel: Kernel, rest?: Partial<Operator>): Operator => ({
  inputs,
  build: () => kernel,
  ...rest,
});

export const unary = (kernel: (x: Tensor) => Tensor): Operator => plain('T', kernel);

export interface Input {
  kind: string;
  attribute: string | undefined;
  isOptional: boolean;
  repeats: boolean;
}

const parsed = new Map<string, Input[]>();

export function inputsOf({ inputs }: Operator): Input[] {
  const known = parsed.get(inputs);
  if (known) return known;
  const list = Array.from(inputs.matchAll(/(\w)(?::(\w+))?([?*]?)/g), (parts) => ({
    kind: parts[1],
    attribute: parts[2],
    isOptional: parts[3] !== '',
    repeats: parts[3] === '*',
  }));
  parsed.set(inputs, list);
  return list;
}

/** The letter of a node's input. */
export function kindOf(operator: Operator, input: number): string {
  const inputs = inputsOf(operator);
  return inputs[Math.min(input, inputs.length - 1)].kind;
}
