// Recurrent layers and their cells.
import * as F from '../generated/functional';
import * as rl from '../generated/functions';
import type { DType } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, checkInteger, REQUIRED } from '../runtime/options';
import { scope } from '../runtime/scope';
import { checkTensor, type Tensor } from '../tensor/tensor';
import { chain } from './chain';
import {
  type Arguments,
  type BiasOption,
  checkCounts,
  checkProbability,
  Layer,
  takeParameterOptions,
  uniformParameter,
} from './layer';
import type { Module } from './module';
import type { Parameter } from './parameter';

/** The settings of `LSTMCell` and `GRUCell`. */
export interface CellOptions extends BiasOption {
  inputSize: number;
  hiddenSize: number;
}

/** The settings of `GRU`, which `LSTM` and `RNN` have too. */
export interface RecurrentOptions extends CellOptions {
  numLayers?: number;
  /** Whether inputs and outputs are `[batch, time, features]`. States never are. */
  batchFirst?: boolean;
  /** Applied to the output of each layer but the last. */
  dropout?: number;
  bidirectional?: boolean;
}

/** The further setting of `RNN` and `RNNCell`. */
export interface NonlinearityOption {
  nonlinearity?: 'tanh' | 'relu';
}

type Kind = 'RNN' | 'GRU' | 'LSTM';
type AnyRecurrent = Module &
  NonlinearityOption & { inputSize: number; hiddenSize: number; projSize?: number };

const GATES = { RNN: 1, GRU: 3, LSTM: 4 };
const SIZES = { inputSize: REQUIRED, hiddenSize: REQUIRED };
const STACKING = { bias: true, batchFirst: false, dropout: 0, bidirectional: false };

const field = (layer: Module, name: string): Parameter => Reflect.get(layer, name) ?? null;

function checkSettings(subject: string, layer: AnyRecurrent): void {
  checkCounts(subject, layer, 1, 'inputSize', 'hiddenSize');
  if (/^(tanh|relu)$/.test(layer.nonlinearity ?? 'tanh')) return;
  throw invalid(
    `${subject}: nonlinearity must be 'tanh' or 'relu', not ${show(layer.nonlinearity)}`,
  );
}

function addWeights(
  kind: Kind,
  layer: AnyRecurrent,
  suffix: string,
  inputSize: number,
  { bias, dtype }: { bias: boolean; dtype: DType },
): void {
  const { hiddenSize, projSize } = layer;
  const rows = GATES[kind] * hiddenSize;
  const shapes = {
    weight_ih: [rows, inputSize],
    weight_hh: [rows, projSize || hiddenSize],
    ...(bias && { bias_ih: [rows], bias_hh: [rows] }),
    ...(projSize && { weight_hr: [projSize, hiddenSize] }),
  };
  for (const [name, shape] of Object.entries(shapes)) {
    Reflect.set(layer, name + suffix, uniformParameter(shape, dtype, hiddenSize));
  }
}

// `side` is 'ih' or 'hh', followed by the suffix.
const project = (layer: Module, side: string, x: Tensor): Tensor =>
  F.linear(x, field(layer, `weight_${side}`), field(layer, `bias_${side}`));

// One time step. A state is [h] or [h, c].
function advance(
  kind: Kind,
  layer: AnyRecurrent,
  suffix: string,
  fromInput: Tensor,
  [h, c]: Tensor[],
): Tensor[] {
  const fromState = project(layer, `hh${suffix}`, h);
  if (kind === 'GRU') {
    const [x, y] = [fromInput, fromState].map((gates) => gates.chunk(3, -1));
    const [reset, update] = [0, 1].map((gate) => x[gate].add(y[gate]).sigmoid());
    const candidate = x[2].add(reset.mul(y[2])).tanh();
    return [candidate.add(update.mul(h.sub(candidate)))];
  }
  const gates = fromInput.add(fromState);
  if (kind === 'RNN') return [layer.nonlinearity === 'relu' ? F.relu(gates) : gates.tanh()];
  const [input, forget, candidate, output] = gates.chunk(4, -1);
  const cell = forget.sigmoid().mul(c).add(input.sigmoid().mul(candidate.tanh()));
  const hidden = output.sigmoid().mul(cell.tanh());
  return [layer.projSize ? project(layer, `hr${suffix}`, hidden) : hidden, cell];
}

function checkInput(
  subject: string,
  layer: AnyRecurrent,
  input: Tensor,
  batchedRank: number,
): void {
  const { shape, ndim } = checkTensor(subject, 'input', input);
  if ((ndim === batchedRank || ndim === batchedRank - 1) && shape[ndim - 1] === layer.inputSize)
    return;
  throw new RushlightError(
    'SHAPE',
    `${subject}: the input must be ${batchedRank}-d or ${batchedRank - 1}-d and end in ${layer.inputSize} features, not ${show(shape)}`,
  );
}

// The given state as a list, or zeros. Each part has the shape `[...leading, size]`.
function startState(
  subject: string,
  layer: AnyRecurrent,
  given: unknown,
  leading: number[],
  dtype: DType,
): Tensor[] {
  const isPair = subject.startsWith('LSTM');
  const sizes = isPair
    ? [layer.projSize || layer.hiddenSize, layer.hiddenSize]
    : [layer.hiddenSize];
  if (given === null) return sizes.map((size) => rl.zeros([...leading, size], { dtype }));
  if (isPair && !(Array.isArray(given) && given.length === 2)) {
    throw invalid(`${subject}: the state must be [h, c], not ${show(given)}`);
  }
  return sizes.map((size, i) => {
    const part = checkTensor(subject, 'the state', isPair ? (given as Tensor[])[i] : given);
    const shape = [...leading, size];
    if (`${part.shape}` === `${shape}`) return part;
    throw new RushlightError(
      'SHAPE',
      `${subject}: the state must have shape ${show(shape)}, not ${show(part.shape)}`,
    );
  });
}

// The state may also come by name, as `{hx}`.
const readState = (subject: string, hx: unknown): unknown =>
  bindArguments(subject, [hx], { hx: null }).hx;

/** What the recurrent cells share. */
export class Cell<State> extends Layer<CellOptions> {
  declare weight_ih: Parameter;
  declare weight_hh: Parameter;
  declare bias_ih?: Parameter;
  declare bias_hh?: Parameter;
  /** @internal */
  readonly kind: Kind;

  constructor(kind: Kind, args: unknown[], extra?: object) {
    super(`${kind}Cell`, args, { ...SIZES, bias: true, ...extra, dtype: 'float32' });
    this.kind = kind;
    checkSettings(`${kind}Cell`, this);
    addWeights(kind, this, '', this.inputSize, takeParameterOptions(this));
  }

  /** The next state, for an input `[batch, inputSize]` or `[inputSize]`. The default state is zeros. */
  override forward(input: Tensor, hx?: State | null | { hx?: State | null }): State {
    const { kind } = this;
    const subject = `${kind}Cell`;
    checkInput(subject, this, input, 2);
    return scope(() => {
      const state = startState(
        subject,
        this,
        readState(subject, hx),
        input.shape.slice(0, -1),
        input.dtype,
      );
      const next = advance(kind, this, '', project(this, 'ih', input), state);
      return (kind === 'LSTM' ? next : next[0]) as State;
    });
  }
}

type CellOrder = ['inputSize', 'hiddenSize', 'bias'];

/** One step of an Elman network. */
export class RNNCell extends Cell<Tensor> {
  constructor(
    ...args: Arguments<CellOptions & NonlinearityOption, [...CellOrder, 'nonlinearity']>
  ) {
    super('RNN', args, { nonlinearity: 'tanh' });
  }
}

/** One step of a gated recurrent unit. */
export class GRUCell extends Cell<Tensor> {
  constructor(...args: Arguments<CellOptions, CellOrder>) {
    super('GRU', args);
  }
}

/** One step of a long short-term memory. Its state is `[h, c]`. */
export class LSTMCell extends Cell<[h: Tensor, c: Tensor]> {
  constructor(...args: Arguments<CellOptions, CellOrder>) {
    super('LSTM', args);
  }
}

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
  override forward(
    input: Tensor,
    hx?: State | null | { hx?: State | null },
  ): [output: Tensor, state: State] {
    const { kind, numLayers } = this;
    checkInput(kind, this, input, 3);
    const time = this.batchFirst && input.ndim === 3 ? 1 : 0;
    if (input.size(time) === 0)
      throw new RushlightError('SHAPE', `${kind}: shape ${show(input.shape)} has no time steps`);
    const leading = [numLayers * suffixesOf(this, 0).length];
    if (input.ndim === 3) leading.push(input.size(1 - time));
    return scope(() => {
      const start = startState(kind, this, readState(kind, hx), leading, input.dtype);
      const ends: Tensor[][] = [];
      const layers = Array.from(
        { length: numLayers },
        (_, depth) => (x: Tensor) =>
          scope(() => {
            const dropped = depth ? F.dropout(x, this.dropout, this.training) : x;
            const outputs = suffixesOf(this, depth).map((suffix) => {
              const state = start.map((part) => part.select(0, ends.length));
              const [output, end] = scope(() => sweep(kind, this, suffix, dropped, time, state));
              ends.push(end);
              return output;
            });
            return [outputs.length > 1 ? rl.cat(outputs, -1) : outputs[0], ends] as const;
          })[0],
      );
      const output = chain(input, layers);
      const state = start.map((_, part) => rl.stack(ends.map((end) => end[part])));
      return [output, (kind === 'LSTM' ? state : state[0]) as State];
    });
  }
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
