import * as rl from '../../index';
import { canFuse, runFused } from '../../nn/recurrent-fused';
import { malformed, quoted } from '../errors';
import type { Attributes } from '../format/attributes';
import { hardSigmoid, softsign, thresholdedRelu } from './activations';
import type { Operator, Operators } from './operator';

type Tensor = rl.Tensor;
type Activation = (x: Tensor) => Tensor;

const F = rl.nn.functional;

// Each takes its alpha, and then its beta, from the node's lists, if it has them.
type Maker = (
  alpha: (fallback: number) => number,
  beta: (fallback: number) => number,
) => Activation;

const withSettings =
  (f: (x: Tensor, alpha: number, beta: number) => Tensor, ...defaults: number[]): Maker =>
  (nextAlpha, nextBeta) => {
    const [alpha, beta] = defaults.map((fallback, i) => (i ? nextBeta : nextAlpha)(fallback));
    return (x) => f(x, alpha, beta);
  };

const ACTIVATIONS = new Map<string, Maker>([
  ['relu', () => rl.relu],
  ['tanh', () => rl.tanh],
  ['sigmoid', () => rl.sigmoid],
  ['softsign', () => softsign],
  ['softplus', () => (x) => F.softplus(x)],
  ['affine', withSettings((x, alpha, beta) => x.mul(alpha).add(beta), 1, 0)],
  ['leakyrelu', withSettings((x, alpha) => F.leakyRelu(x, alpha), 0.01)],
  ['thresholdedrelu', withSettings(thresholdedRelu, 1)],
  ['scaledtanh', withSettings((x, alpha, beta) => x.mul(beta).tanh().mul(alpha), 1, 1)],
  ['hardsigmoid', withSettings(hardSigmoid, 0.2, 0.5)],
  ['elu', withSettings((x, alpha) => F.elu(x, alpha), 1)],
]);

/** The activations of each direction. */
function readActivations(a: Attributes, defaults: string[], directions: number): Activation[][] {
  const names = a.texts('activations', Array(directions).fill(defaults).flat());
  if (names.length < defaults.length * directions) throw malformed('it has too few activations');
  const [alphas, betas] = ['activation_alpha', 'activation_beta'].map((name) => [
    ...a.numbers(name, []),
  ]);
  const clip = a.float('clip', null);
  const all = names.map((name, i): Activation => {
    const make = ACTIVATIONS.get(name.toLowerCase());
    if (!make) throw malformed(`the activation ${quoted(name)} is not supported`);
    const f = make(
      (fallback) => alphas.shift() ?? fallback,
      (fallback) => betas.shift() ?? fallback,
    );
    // The third of an LSTM is applied to its cell, which is not clipped.
    return clip === null || i % defaults.length === 2 ? f : (x) => f(x.clamp(-clip, clip));
  });
  return Array.from({ length: directions }, () => all.splice(0, defaults.length));
}

/** What one direction has, beside the weights of its input. */
interface Direction {
  weight: Tensor;
  bias: Tensor | undefined;
  peepholes: Tensor | undefined;
  activations: Activation[];
}

/** Gives the next state, whose first item is the output. `fed` is the input's share of the gates. */
type Cell = (fed: Tensor, state: Tensor[]) => Tensor[];

type CellMaker = (direction: Direction) => Cell;

const simpleCell =
  (): CellMaker =>
  ({ weight, bias, activations: [f] }) =>
  (fed, [h]) => [f(fed.add(F.linear(h, weight, bias)))];

function gruCell(a: Attributes): CellMaker {
  const resetsLate = a.flag('linear_before_reset');
  return ({ weight, bias, activations: [f, g] }) => {
    const sizes = [2 * weight.size(1), weight.size(1)];
    const [weights, biases] = [weight.split(sizes), bias?.split(sizes)];
    return (fed, [h]) => {
      const [fedGates, fedNew] = fed.split(sizes, 1);
      const [update, reset] = f(fedGates.add(F.linear(h, weights[0], biases?.[0]))).chunk(2, 1);
      const held = F.linear(resetsLate ? h : reset.mul(h), weights[1], biases?.[1]);
      return [g(fedNew.add(resetsLate ? reset.mul(held) : held)).lerp(h, update)];
    };
  };
}

function lstmCell(a: Attributes): CellMaker {
  const coupled = a.flag('input_forget');
  return ({ weight, bias, peepholes, activations: [f, g, squash] }) => {
    const holes = peepholes?.chunk(3);
    const gate = (x: Tensor, hole: number, c: Tensor) => f(holes ? x.addcmul(holes[hole], c) : x);
    return (fed, [h, c]) => {
      const [input, output, forget, fresh] = fed.add(F.linear(h, weight, bias)).chunk(4, 1);
      const admitted = gate(input, 0, c);
      const kept = coupled ? rl.sub(1, admitted) : gate(forget, 2, c);
      const next = kept.mul(c).addcmul(admitted, g(fresh));
      return [gate(output, 1, next).mul(squash(next)), next];
    };
  };
}

/** Returns the outputs of all the steps, and then the last state. */
function unroll(
  cell: Cell,
  fed: Tensor,
  first: Tensor[],
  backwards: boolean,
  lengths?: Tensor,
): Tensor[] {
  const steps = fed.unbind();
  const outputs: Tensor[] = [];
  let state = first;
  for (let i = 0; i < steps.length; i++) {
    const t = backwards ? steps.length - 1 - i : i;
    const before = state;
    [outputs[t], ...state] = rl.scope(() => {
      const next = cell(steps[t], before);
      // Past its length, a sequence keeps its state and gives zeros.
      const running = lengths?.gt(t).unsqueeze(1);
      if (!running) return [next[0], ...next];
      return [
        rl.where(running, next[0], 0),
        ...next.map((x, k) => rl.where(running, x, before[k])),
      ];
    });
  }
  return [steps.length ? rl.stack(outputs) : fed.newZeros([0, ...first[0].shape]), ...state];
}

/** The order that the core's fused loop has ONNX's gates in, or null if it cannot run the node. */
function fusedOrder(a: Attributes, op: string): number[] | null {
  if (a.has('activations') || a.has('clip')) return null;
  if (op === 'LSTM') return a.flag('input_forget') ? null : [0, 2, 3, 1];
  return op === 'GRU' && a.flag('linear_before_reset') ? [1, 0, 2] : null;
}

function unrollFused(
  order: number[],
  { weight, bias }: Direction,
  x: Tensor,
  fed: Tensor[],
  first: Tensor[],
  backwards: boolean,
): Tensor[] {
  const reordered = (t?: Tensor) =>
    t?.unflatten(0, [order.length, -1]).take(order, 0).flatten(0, 1) ?? null;
  const [fedWeight, fedBias, ownWeight, ownBias] = [fed[0], fed[1], weight, bias].map(reordered);
  const gates = F.linear(x, fedWeight as Tensor, fedBias);
  return runFused(gates, ownWeight as Tensor, ownBias, first, backwards).flat();
}

const layer = (
  op: string,
  defaults: string[],
  states: number,
  readCell: (a: Attributes) => CellMaker,
): Operator => ({
  inputs: states === 1 ? 'T W W B? t? T?' : 'T W W B? t? T? T? W?',
  outputs: 1 + states,
  since: 7,
  build(a) {
    const ways = a.choice('direction', {
      forward: [false],
      reverse: [true],
      bidirectional: [false, true],
    });
    const activations = readActivations(a, defaults, ways.length);
    const [makeCell, batchFirst] = [readCell(a), a.flag('layout')];
    const order = fusedOrder(a, op);
    a.any('hidden_size');
    const swapped = (x: Tensor) => (batchFirst ? x.transpose(0, 1) : x);
    return (
      input: Tensor,
      w: Tensor,
      r: Tensor,
      b?: Tensor,
      lengths?: Tensor,
      h?: Tensor,
      c?: Tensor,
      p?: Tensor,
    ) => {
      const x = swapped(input);
      const isUsual =
        !p &&
        canFuse(x) &&
        x.numel() > 0 &&
        (!lengths || lengths.eq(x.size(0)).all().item<boolean>());
      const runs = ways.map((backwards, way) => {
        const [fedBias, bias] = b?.select(0, way).chunk(2) ?? [];
        const direction = {
          weight: r.select(0, way),
          bias,
          peepholes: p?.select(0, way),
          activations: activations[way],
        };
        const first = [h, c]
          .slice(0, states)
          .map((given) =>
            given ? swapped(given).select(0, way) : x.newZeros([x.size(1), r.size(2)]),
          );
        const fedWeight = w.select(0, way);
        if (order && isUsual)
          return unrollFused(order, direction, x, [fedWeight, fedBias], first, backwards);
        return unroll(
          makeCell(direction),
          F.linear(x, fedWeight, fedBias),
          first,
          backwards,
          lengths,
        );
      });
      const [outputs, ...last] = runs[0].map((_, i) =>
        rl.stack(
          runs.map((run) => run[i]),
          i ? 0 : 1,
        ),
      );
      return [batchFirst ? outputs.permute(2, 0, 1, 3) : outputs, ...last.map(swapped)];
    };
  },
});

export const recurrent: Operators = {
  GRU: layer('GRU', ['Sigmoid', 'Tanh'], 1, gruCell),
  LSTM: layer('LSTM', ['Sigmoid', 'Tanh', 'Tanh'], 2, lstmCell),
  RNN: layer('RNN', ['Tanh'], 1, simpleCell),
};
