import * as rl from '../../index';
import { countOf, wrapAxis } from '../values';
import { type Operator, type Operators, plain, unary } from './operator';

type Tensor = rl.Tensor;
type Along = (x: Tensor, axis: number) => Tensor;

const F = rl.nn.functional;

/** Before opset 13, softmax and its kin work on all the dimensions from `axis` on, taken as one. */
export function overAxis(f: Along, x: Tensor, axis: number, opset: number): Tensor {
  const first = wrapAxis(axis, x.ndim);
  if (opset >= 13 || first === x.ndim - 1) return f(x, first);
  const { shape } = x;
  return f(x.reshape([...shape.slice(0, first), countOf(shape.slice(first))]), first).reshape(
    shape,
  );
}

const normalizing = (inputs: string, f: Along): Operator => ({
  inputs,
  build(a, { opset }) {
    const axis = a.int('axis', opset < 13 ? 1 : -1);
    return (x: Tensor) => overAxis(f, x, axis, opset);
  },
});

/** An activation with float attributes, whose names and defaults are `defaults`. */
const tuned = (
  defaults: Record<string, number>,
  f: (x: Tensor, first: number, second: number) => Tensor,
): Operator => ({
  inputs: 'T',
  build(a) {
    const [first, second] = Object.entries(defaults).map(([name, value]) => a.float(name, value));
    return (x: Tensor) => f(x, first, second);
  },
});

export const hardSigmoid = (x: Tensor, alpha: number, beta: number): Tensor =>
  x.mul(alpha).add(beta).clamp(0, 1);

export const softsign = (x: Tensor): Tensor => x.div(x.abs().add(1));

export const thresholdedRelu = (x: Tensor, alpha: number): Tensor => rl.where(x.gt(alpha), x, 0);

export const activations: Operators = {
  Celu: tuned({ alpha: 1 }, (x, alpha) => F.celu(x, alpha)),
  Elu: tuned({ alpha: 1 }, (x, alpha) => F.elu(x, alpha)),
  Gelu: {
    inputs: 'T',
    build(a) {
      const approximate = a.choice('approximate', { none: 'none', tanh: 'tanh' } as const);
      return (x: Tensor) => F.gelu(x, approximate);
    },
  },
  HardSigmoid: tuned({ alpha: 0.2, beta: 0.5 }, hardSigmoid),
  HardSwish: unary((x) => F.hardswish(x)),
  Hardmax: normalizing('t', (x, axis) => rl.zerosLike(x).scatter(axis, x.argmax(axis, true), 1)),
  LeakyRelu: tuned({ alpha: 0.01 }, (x, alpha) => F.leakyRelu(x, alpha)),
  LogSoftmax: normalizing('T', (x, axis) => x.logSoftmax(axis)),
  Mish: unary((x) => F.mish(x)),
  PRelu: plain('T W', (x: Tensor, slope: Tensor) => rl.where(x.gt(0), x, x.mul(slope)), {
    since: 7,
  }),
  Relu: unary((x) => x.relu()),
  Selu: {
    ...tuned({ alpha: 1.6732631921768188, gamma: 1.0507010221481323 }, (x, alpha, gamma) =>
      F.elu(x, alpha).mul(gamma),
    ),
    since: 6,
  },
  Shrink: tuned({ lambd: 0.5, bias: 0 }, (x, lambd, bias) =>
    rl.where(x.abs().gt(lambd), x.sub(x.sign().mul(bias)), 0).to(x.dtype),
  ),
  Sigmoid: unary(rl.sigmoid),
  Softmax: normalizing('T', (x, axis) => x.softmax(axis)),
  Softplus: unary((x) => F.softplus(x)),
  Softsign: unary(softsign),
  Swish: tuned({ alpha: 1 }, (x, alpha) =>
    alpha === 1 ? F.silu(x) : x.mul(x.mul(alpha).sigmoid()),
  ),
  Tanh: unary(rl.tanh),
  ThresholdedRelu: tuned({ alpha: 1 }, thresholdedRelu),
};
