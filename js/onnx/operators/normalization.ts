import * as rl from '../../index';
import { malformed } from '../errors';
import { range, wrapAxis } from '../values';
import { padWith } from './layout';
import type { Numbers, Operators } from './operator';

type Tensor = rl.Tensor;

const F = rl.nn.functional;

/** Layer norm if it `centres`, and otherwise RMS norm, over any axes. Weight and bias broadcast. */
export function normalize(
  x: Tensor,
  over: Numbers,
  centres: boolean,
  eps: number,
  weight?: Tensor,
  bias?: Tensor,
): Tensor {
  const axes = over.map((axis) => wrapAxis(axis, x.ndim)).sort((a, b) => a - b);
  const last = range(x.ndim - axes.length, x.ndim);
  const sizes = axes.map((axis) => x.size(axis));
  const isLast = axes[0] === last[0];
  const fits = (t?: Tensor) => !t || (t.dtype === x.dtype && `${t.shape}` === `${sizes}`);
  if (isLast && fits(weight) && fits(bias) && (centres || !bias)) {
    return centres ? F.layerNorm(x, sizes, weight, bias, eps) : F.rmsNorm(x, sizes, weight, eps);
  }
  const normal = normalize(x.movedim(axes, last), last, centres, eps).movedim(last, axes);
  const scaled = weight ? normal.mul(weight) : normal;
  return bias ? scaled.add(bias) : scaled;
}

const axesFrom = (x: Tensor, axis: number) => range(wrapAxis(axis, x.ndim), x.ndim);

export const normalization: Operators = {
  BatchNormalization: {
    inputs: 'T W B s s',
    outputs: 3,
    since: 7,
    build(a) {
      const [eps, momentum, training] = [
        a.float('epsilon', 1e-5),
        a.float('momentum', 0.9),
        a.flag('training_mode'),
      ];
      if (a.int('spatial', 1) !== 1) throw malformed('spatial must be 1');
      return (x: Tensor, ...state: Tensor[]) => {
        const [weight, bias, mean, variance] = state.map((t) => t.to(x.dtype));
        if (!training)
          return F.batchNorm(x, mean.detach(), variance.detach(), weight, bias, false, 0, eps);
        const [batch, axes] = [x.detach(), [0, ...range(2, x.ndim)]];
        return [
          F.batchNorm(x, null, null, weight, bias, true, 0, eps),
          batch.mean(axes).lerp(mean, momentum),
          batch.var(axes, false).lerp(variance, momentum),
        ];
      };
    },
  },
  GroupNormalization: {
    inputs: 'T W B',
    build(a) {
      const [groups, eps] = [a.int('num_groups'), a.float('epsilon', 1e-5)];
      return (x: Tensor, ...affine: Tensor[]) => {
        // Before opset 21 they have an item for each group.
        const [weight, bias] = affine.map((t) => t.repeatInterleave(x.size(1) / t.numel()));
        return F.groupNorm(x, groups, weight, bias, eps);
      };
    },
  },
  InstanceNormalization: {
    inputs: 'T W B',
    build(a) {
      const eps = a.float('epsilon', 1e-5);
      return (x: Tensor, weight: Tensor, bias: Tensor) =>
        F.groupNorm(x, x.size(1), weight, bias, eps);
    },
  },
  LayerNormalization: {
    inputs: 'T W B?',
    outputs: 3,
    build(a, { wants }) {
      const [axis, eps] = [a.int('axis', -1), a.float('epsilon', 1e-5)];
      return (x: Tensor, weight: Tensor, bias?: Tensor) => {
        const axes = axesFrom(x, axis);
        return [
          normalize(x, axes, true, eps, weight, bias),
          wants(1) ? x.to('float32').mean(axes, true) : undefined,
          wants(2) ? x.to('float32').var(axes, false, true).add(eps).rsqrt() : undefined,
        ];
      };
    },
  },
  LpNormalization: {
    inputs: 'T',
    build(a) {
      const [axis, p] = [a.int('axis', -1), a.int('p', 2)];
      return (x: Tensor) => {
        const norms = x.norm(p, axis, true);
        return x.div(norms.maskedFill(norms.eq(0), 1));
      };
    },
  },
  LRN: {
    inputs: 'T',
    build(a) {
      const [size, alpha, beta, bias] = [
        a.int('size'),
        a.float('alpha', 1e-4),
        a.float('beta', 0.75),
        a.float('bias', 1),
      ];
      return (x: Tensor) => {
        const squares = padWith(x.square().movedim(1, -1), [(size - 1) >> 1, size >> 1], 0);
        const means = squares.unfold(-1, size, 1).mean(-1).movedim(-1, 1);
        return x.div(means.mul(alpha).add(bias).pow(beta));
      };
    },
  },
  RMSNormalization: {
    inputs: 'T W',
    build(a) {
      const [axis, eps] = [a.int('axis', -1), a.float('epsilon', 1e-5)];
      return (x: Tensor, weight: Tensor) =>
        normalize(x, axesFrom(x, axis), false, eps, weight).to(weight.dtype);
    },
  },
};
