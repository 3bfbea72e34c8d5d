import * as rl from '../../index';
import { demand, malformed } from '../errors';
import type { Attributes } from '../format/attributes';
import { isFloat } from '../format/types';
import { type Datum, Small, toNumber } from '../values';
import { type Numbers, type Operator, type Operators, plain } from './operator';

type Tensor = rl.Tensor;
type Draw = (shape: number[], dtype: rl.DType) => Tensor;

// Random operators draw from the library's generator, so `manualSeed` decides and `seed` does not.
function random(isLike: boolean, distribution: (a: Attributes) => Draw): Operator {
  return {
    inputs: isLike ? 'd' : '',
    runsLate: true,
    build(a) {
      const [draw, dtype, shape] = [
        distribution(a),
        a.dtype('dtype'),
        isLike ? [] : a.numbers('shape'),
      ];
      a.any('seed');
      return (like?: Datum) => draw(like?.shape ?? shape, dtype ?? like?.dtype ?? 'float32');
    },
  };
}

function normal(a: Attributes): Draw {
  const [mean, scale] = [a.float('mean', 0), a.float('scale', 1)];
  return (shape, dtype) => rl.empty(shape, { dtype }).normal_(mean, scale);
}

function uniform(a: Attributes): Draw {
  const [low, high] = [a.float('low', 0), a.float('high', 1)];
  return (shape, dtype) => rl.empty(shape, { dtype }).uniform_(low, high);
}

const CONSTANT_TYPES = {
  value_float: 'float32',
  value_floats: 'float32',
  value_int: 'int64',
  value_ints: 'int64',
} as const;

export const creation: Operators = {
  Bernoulli: {
    inputs: 't',
    runsLate: true,
    build(a) {
      const dtype = a.dtype('dtype');
      a.any('seed');
      return (p: Tensor) => p.bernoulli().to(dtype ?? p.dtype);
    },
  },
  Constant: {
    inputs: 'd:value?',
    build(a, { inputs }) {
      if (inputs) return (value: Datum) => value;
      const [name, dtype] = Object.entries(CONSTANT_TYPES).find(([key]) => a.has(key)) ?? [];
      if (!name) throw malformed('only dense constants of numbers are supported');
      const values = name.endsWith('s') ? a.numbers(name) : a.float(name);
      return () => rl.tensor(values, { dtype });
    },
  },
  ConstantOfShape: plain(
    'l t:value?',
    (shape: Numbers, value = rl.zeros([])) => value.reshape([]).broadcastTo([...shape]),
    {
      small:
        () =>
        ({ items: sizes }, value?: Small) =>
          sizes.length === 1 && sizes[0] >= 0 && sizes[0] <= 16 && value?.items.length === 1
            ? new Small(Array(sizes[0]).fill(value.items[0]), false, value.dtype)
            : undefined,
    },
  ),
  Dropout: {
    inputs: 'T n:ratio? n?',
    outputs: 2,
    since: 7,
    runsLate: true,
    build(a, { wants }) {
      a.any('seed');
      return (x: Tensor, ratio = 0.5, training = 0) => {
        if (!training) return [x, wants(1) ? rl.ones(x.shape, { dtype: 'bool' }) : undefined];
        const kept = rl.rand(x.shape).ge(ratio);
        return [x.mul(kept).div(1 - ratio), kept];
      };
    },
  },
  EyeLike: {
    inputs: 'd',
    build(a) {
      const [k, dtype] = [a.int('k', 0), a.dtype('dtype')];
      return (like: Datum) =>
        rl
          .ones(like.shape, { dtype: dtype ?? like.dtype })
          .triu(k)
          .tril(k);
    },
  },
  Multinomial: {
    inputs: 't',
    runsLate: true,
    build(a) {
      const [count, dtype] = [a.int('sample_size', 1), a.dtype('dtype') ?? 'int32'];
      a.any('seed');
      return (logits: Tensor) => logits.softmax(-1).multinomial(count, true).to(dtype);
    },
  },
  RandomNormal: random(false, normal),
  RandomNormalLike: random(true, normal),
  RandomUniform: random(false, uniform),
  RandomUniformLike: random(true, uniform),
  Range: plain('d n n', (first: Datum, limit: number, step: number) => {
    demand(step !== 0, 'INVALID_ARGUMENT', () => 'the step is 0');
    const start = toNumber(first);
    const count = Math.max(Math.ceil((limit - start) / step), 0);
    const dtype = isFloat(first.dtype) ? 'float64' : 'int64';
    return rl.arange(count, { dtype }).mul(step).add(start).to(first.dtype);
  }),
};
