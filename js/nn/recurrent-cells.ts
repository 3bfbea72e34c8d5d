import { scope } from '../runtime/scope';
import type { Tensor } from '../tensor/tensor';
import { type Arguments, Layer, takeParameterOptions } from './layer';
import type { Parameter } from './parameter';
import {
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
      const fused = advanceFused(kind, this, '', input.unsqueeze(0), state);
      const next =
        fused?.[1].map((part) => part.clone()) ??
        advance(kind, this, '', project(this, 'ih', input), state);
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
