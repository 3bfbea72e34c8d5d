// What the recurrent layers and their cells share: weights, checks and one time step.
import * as F from '../generated/functional';
import * as rl from '../generated/functions';
import type { DType } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, REQUIRED } from '../runtime/options';
import { checkTensor, type Tensor } from '../tensor/tensor';
import { type BiasOption, checkCounts, uniformParameter } from './layer';
import type { Module } from './module';
import type { Parameter } from './parameter';
import { canFuse, runFused } from './recurrent-fused';

/** The settings of `LSTMCell` and `GRUCell`. */
export interface CellOptions extends BiasOption {
  inputSize: number;
  hiddenSize: number;
}

/** The further setting of `RNN` and `RNNCell`. */
export interface NonlinearityOption {
  nonlinearity?: 'tanh' | 'relu';
}

export type Kind = 'RNN' | 'GRU' | 'LSTM';
export type AnyRecurrent = Module &
  NonlinearityOption & { inputSize: number; hiddenSize: number; projSize?: number };

const GATES = { RNN: 1, GRU: 3, LSTM: 4 };
export const SIZES = { inputSize: REQUIRED, hiddenSize: REQUIRED };

const field = (layer: Module, name: string): Parameter => Reflect.get(layer, name) ?? null;

export function checkSettings(subject: string, layer: AnyRecurrent): void {
  checkCounts(subject, layer, 1, 'inputSize', 'hiddenSize');
  if (/^(tanh|relu)$/.test(layer.nonlinearity ?? 'tanh')) return;
  throw invalid(
    `${subject}: nonlinearity must be 'tanh' or 'relu', not ${show(layer.nonlinearity)}`,
  );
}

export function addWeights(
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
export const project = (layer: Module, side: string, x: Tensor): Tensor =>
  F.linear(x, field(layer, `weight_${side}`), field(layer, `bias_${side}`));

// One time step. A state is [h] or [h, c].
export function advance(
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

// All the steps of `input`, which has time first, in one call of the core. Null if it cannot do that.
export function advanceFused(
  kind: Kind,
  layer: AnyRecurrent,
  suffix: string,
  input: Tensor,
  start: Tensor[],
): [Tensor, Tensor[]] | null {
  const [weight, bias] = ['weight', 'bias'].map((name) => field(layer, `${name}_hh${suffix}`));
  if (kind === 'RNN' || layer.projSize || !canFuse(input, weight, bias, ...start)) return null;
  const fromInput = project(layer, `ih${suffix}`, input.contiguous());
  return runFused(fromInput, weight, bias, start, suffix.endsWith('reverse'));
}

export function checkInput(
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
export function startState(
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
export const readState = (subject: string, hx: unknown): unknown =>
  bindArguments(subject, [hx], { hx: null }).hx;
