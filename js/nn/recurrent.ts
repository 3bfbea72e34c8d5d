// Stacks of recurrent layers, which run over whole sequences.
import * as F from '../generated/functional';
import * as rl from '../generated/functions';
import type { DType } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { checkInteger } from '../runtime/options';
import { scope } from '../runtime/scope';
import type { Tensor } from '../tensor/tensor';
import { chain } from './chain';
import {
  type Arguments,
  checkCounts,
  checkProbability,
  Layer,
  takeParameterOptions,
} from './layer';
import {
  batchSizesOf,
  type PackedSequence,
  reorder,
  sweepPacked,
  withData,
} from './packed-sequence';
import type { Parameter } from './parameter';
import {
  type AnyRecurrent,
  addWeights,
  advance,
  advanceFused,
  type CellOptions,
  checkInput,
  checkSettings,
  type Kind,
  type NonlinearityOption,
  project,
  readState,
  SIZES,
  startState,
} from './recurrent-step';

/** The settings of `GRU`, which `LSTM` and `RNN` have too. */
export interface RecurrentOptions extends CellOptions {
  numLayers?: number;
  /** Whether inputs and outputs are `[batch, time, features]`. States never are. */
  batchFirst?: boolean;
  /** Applied to the output of each layer but the last. */
  dropout?: number;
  bidirectional?: boolean;
}

const STACKING = { bias: true, batchFirst: false, dropout: 0, bidirectional: false };

const suffixesOf = (layer: { bidirectional: boolean }, depth: number): string[] =>
  layer.bidirectional ? [`_l${depth}`, `_l${depth}_reverse`] : [`_l${depth}`];

// One direction of one layer. The input's share of the gates is a single product for all steps.
function sweep(
  kind: Kind,
  layer: AnyRecurrent,
  suffix: string,
  input: Tensor,
  time: number,
  start: Tensor[],
): [Tensor, Tensor[]] {
  const fused = advanceFused(kind, layer, suffix, input.transpose(0, time), start);
  if (fused) return [fused[0].transpose(0, time).clone(), fused[1]];
  const steps = project(layer, `ih${suffix}`, input).unbind(time);
  const outputs: Tensor[] = new Array(steps.length);
  let state = start;
  for (let i = 0; i < steps.length; i++) {
    const t = suffix.endsWith('reverse') ? steps.length - 1 - i : i;
    state = scope(() => advance(kind, layer, suffix, steps[t], state));
    outputs[t] = state[0];
  }
  return [rl.stack(outputs, time), state];
}

/** What `RNN`, `GRU` and `LSTM` share. */
export class Recurrent<State> extends Layer<RecurrentOptions> {
  /** Such as `weight_ih_l0` and `weight_hh_l1_reverse`. */
  [weight: `weight_${string}`]: Parameter;
  /** Such as `bias_ih_l0`. */
  [bias: `bias_${string}`]: Parameter;
  /** @internal */
  readonly kind: Kind;

  constructor(kind: Kind, args: unknown[], settings: object) {
    super(kind, args, { ...SIZES, numLayers: 1, ...settings, dtype: 'float32' } as never);
    this.kind = kind;
    checkSettings(kind, this);
    checkCounts(kind, this, 1, 'numLayers');
    checkProbability(kind, 'dropout', this.dropout);
    const { hiddenSize, projSize = 0 } = this as AnyRecurrent;
    if (checkInteger(kind, 'projSize', projSize) >= hiddenSize) {
      throw invalid(`${kind}: projSize (${projSize}) must be below hiddenSize (${hiddenSize})`);
    }
    const options = takeParameterOptions(this);
    for (let depth = 0; depth < this.numLayers; depth++) {
      const suffixes = suffixesOf(this, depth);
      const inputSize = depth ? suffixes.length * (projSize || hiddenSize) : this.inputSize;
      for (const suffix of suffixes) addWeights(kind, this, suffix, inputSize, options);
    }
  }

  /**
   * Takes `[time, batch, inputSize]` or `[time, inputSize]`, and a state whose tensors are
   * `[numLayers * directions, batch, hiddenSize]`. Returns the last layer's outputs and the new state.
   */
  override forward(input: Tensor, hx?: Start<State>): [output: Tensor, state: State];
  /** Gives a packed output, and the state after each sequence's own last step. */
  override forward<Packed extends PackedSequence>(
    input: Packed,
    hx?: Start<State>,
  ): [output: Packed, state: State];
  override forward(input: Tensor | PackedSequence, hx?: Start<State>): [unknown, State] {
    const { kind } = this;
    return scope(() => {
      const [output, state] = Array.isArray(input)
        ? runPacked(this, input, hx)
        : runPadded(this, input, hx);
      return [output, (kind === 'LSTM' ? state : state[0]) as State];
    });
  }
}

type Start<State> = State | null | { hx?: State | null };
type Stack = Recurrent<unknown>;

function startOf(stack: Stack, hx: unknown, batch: number[], dtype: DType): Tensor[] {
  const leading = [stack.numLayers * suffixesOf(stack, 0).length, ...batch];
  return startState(stack.kind, stack, readState(stack.kind, hx), leading, dtype);
}

function runLayers(
  stack: Stack,
  input: Tensor,
  start: Tensor[],
  run: (suffix: string, input: Tensor, start: Tensor[]) => [Tensor, Tensor[]],
): [Tensor, Tensor[]] {
  const ends: Tensor[][] = [];
  const layers = Array.from(
    { length: stack.numLayers },
    (_, depth) => (x: Tensor) =>
      scope(() => {
        const dropped = depth ? F.dropout(x, stack.dropout, stack.training) : x;
        const outputs = suffixesOf(stack, depth).map((suffix) => {
          const state = start.map((part) => part.select(0, ends.length));
          const [output, end] = scope(() => run(suffix, dropped, state));
          ends.push(end);
          return output;
        });
        return [outputs.length > 1 ? rl.cat(outputs, -1) : outputs[0], ends] as const;
      })[0],
  );
  const output = chain(input, layers);
  return [output, start.map((_, part) => rl.stack(ends.map((end) => end[part])))];
}

function runPadded(stack: Stack, input: Tensor, hx: unknown): [Tensor, Tensor[]] {
  const { kind } = stack;
  checkInput(kind, stack, input, 3);
  const time = stack.batchFirst && input.ndim === 3 ? 1 : 0;
  if (input.size(time) === 0)
    throw new RushlightError('SHAPE', `${kind}: shape ${show(input.shape)} has no time steps`);
  const start = startOf(stack, hx, input.ndim === 3 ? [input.size(1 - time)] : [], input.dtype);
  return runLayers(stack, input, start, (suffix, x, state) =>
    sweep(kind, stack, suffix, x, time, state),
  );
}

function runPacked(stack: Stack, input: PackedSequence, hx: unknown): [PackedSequence, Tensor[]] {
  const { kind } = stack;
  const [data, , sorted, unsorted] = input;
  const sizes = batchSizesOf(kind, input);
  checkInput(kind, stack, data.unsqueeze(0), 3);
  const start = startOf(stack, hx, [sizes[0]], data.dtype).map((part) => reorder(part, 1, sorted));
  const [output, end] = runLayers(stack, data, start, (suffix, x, state) =>
    sweepPacked(x, sizes, state, suffix.endsWith('reverse'), (steps, running) =>
      sweep(kind, stack, suffix, steps, 0, running),
    ),
  );
  return [withData(input, output), end.map((part) => reorder(part, 1, unsorted))];
}

type Leading = ['inputSize', 'hiddenSize', 'numLayers'];
type Stacking = ['bias', 'batchFirst', 'dropout', 'bidirectional'];

/** An Elman network. */
export class RNN extends Recurrent<Tensor> {
  constructor(
    ...args: Arguments<
      RecurrentOptions & NonlinearityOption,
      [...Leading, 'nonlinearity', ...Stacking]
    >
  ) {
    super('RNN', args, { nonlinearity: 'tanh', ...STACKING });
  }
}

/** Gated recurrent units. */
export class GRU extends Recurrent<Tensor> {
  constructor(...args: Arguments<RecurrentOptions, [...Leading, ...Stacking]>) {
    super('GRU', args, STACKING);
  }
}

/** Long short-term memory. Its state is `[h, c]`. With `projSize`, `h` is projected to that size. */
export class LSTM extends Recurrent<[h: Tensor, c: Tensor]> {
  constructor(
    ...args: Arguments<
      RecurrentOptions & { projSize?: number },
      [...Leading, ...Stacking, 'projSize']
    >
  ) {
    super('LSTM', args, { ...STACKING, projSize: 0 });
  }
}
