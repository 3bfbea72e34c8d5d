import * as rl from '../../index';
import { demand } from '../errors';
import type { Attributes } from '../format/attributes';
import { padWith } from './layout';
import type { Operators } from './operator';

type Tensor = rl.Tensor;

const F = rl.nn.functional;

/** `[batch, length, heads * width]` as `[batch, heads, length, width]`, which stays as it is. */
function splitHeads(x: Tensor, heads: number): Tensor {
  demand(
    x.ndim === 4 || (x.ndim === 3 && heads > 0),
    'SHAPE',
    () => 'it takes 4 dimensions, or 3 and a number of heads',
  );
  return x.ndim === 4 ? x : x.unflatten(2, [heads, x.size(2) / heads]).transpose(1, 2);
}

const joinHeads = (x: Tensor, like: Tensor): Tensor =>
  like.ndim === 4 ? x : x.transpose(1, 2).flatten(2);

/** Returns what to add to the scores, or null. `past` keys come before the first query. */
function readMasking(a: Attributes) {
  const behind = a.int('left_window_size', -1);
  const window = a.int('right_window_size', -1);
  const ahead = a.flag('is_causal') ? 0 : window;
  return (
    query: Tensor,
    keys: number,
    past: number,
    mask?: Tensor,
    lengths?: Tensor,
  ): Tensor | null => {
    const asBias = (allowed: Tensor) => rl.where(allowed, query.newZeros([]), -Infinity);
    const biases: Tensor[] = [];
    if (mask) {
      const bias = mask.dtype === 'bool' ? asBias(mask) : mask.to(query.dtype);
      biases.push(padWith(bias, [0, keys - bias.size(-1)], -Infinity));
    }
    const ends = lengths?.reshape([-1, 1, 1, 1]);
    if (ends) biases.push(asBias(rl.arange(keys).lt(ends)));
    if (ahead >= 0 || behind >= 0) {
      const queries = query.size(2);
      const places = rl
        .arange(queries)
        .unsqueeze(1)
        .add(ends?.sub(queries) ?? past);
      const lead = rl.arange(keys).sub(places);
      if (ahead >= 0) biases.push(asBias(lead.le(ahead)));
      if (behind >= 0) biases.push(asBias(lead.ge(-behind)));
    }
    return biases.length ? biases.reduce((sum, bias) => sum.add(bias)) : null;
  };
}

/** A row that is masked whole gets no weights, rather than NaN. */
function maskedSoftmax(scores: Tensor): Tensor {
  const isEmpty = scores.eq(-Infinity).all(-1, true);
  return scores.maskedFill(isEmpty, 0).softmax(-1).maskedFill(isEmpty, 0);
}

export const attention: Operators = {
  Attention: {
    inputs: 'T T T T? T? T? t?',
    outputs: 4,
    build(a, { wants }) {
      const [queryHeads, keyHeads] = [a.int('q_num_heads', 0), a.int('kv_num_heads', 0)];
      const [scale, cap, stage] = [
        a.float('scale', null),
        a.float('softcap', 0),
        a.int('qk_matmul_output_mode', 0),
      ];
      const biasOf = readMasking(a);
      return (
        q: Tensor,
        k: Tensor,
        v: Tensor,
        mask?: Tensor,
        pastKey?: Tensor,
        pastValue?: Tensor,
        lengths?: Tensor,
      ) => {
        const after = (past: Tensor | undefined, x: Tensor) => (past ? rl.cat([past, x], 2) : x);
        const query = splitHeads(q, queryHeads);
        const key = after(pastKey, splitHeads(k, keyHeads));
        const value = after(pastValue, splitHeads(v, keyHeads));
        const attnMask = biasOf(query, key.size(2), pastKey?.size(2) ?? 0, mask, lengths);
        if (!cap && !wants(3)) {
          const mixed = F.scaledDotProductAttention(query, key, value, {
            attnMask,
            scale,
            enableGqa: true,
          });
          return [joinHeads(mixed, q), key, value];
        }
        const shared = (x: Tensor) => x.repeatInterleave(query.size(1) / x.size(1), 1);
        const scores = query
          .matmul(shared(key).transpose(2, 3))
          .mul(scale ?? query.size(3) ** -0.5);
        const capped = cap ? scores.div(cap).tanh().mul(cap) : scores;
        const biased = attnMask ? capped.add(attnMask) : capped;
        const weights = maskedSoftmax(biased);
        return [
          joinHeads(weights.matmul(shared(value)), q),
          key,
          value,
          [scores, capped, biased, weights][stage],
        ];
      };
    },
  },
  RotaryEmbedding: {
    inputs: 'T t t t?',
    build(a) {
      const [interleaved, heads, turned] = [
        a.flag('interleaved'),
        a.int('num_heads', 0),
        a.int('rotary_embedding_dim', 0),
      ];
      return (input: Tensor, cosines: Tensor, sines: Tensor, positions?: Tensor) => {
        const x = splitHeads(input, heads);
        const width = turned || x.size(3);
        const [cos, sin] = [cosines, sines].map((table) =>
          (positions ? table.take(positions, 0) : table).narrow(-1, 0, width / 2).unsqueeze(1),
        );
        const pairAxis = interleaved ? -1 : -2;
        const [p, q] = x
          .narrow(3, 0, width)
          .unflatten(3, interleaved ? [-1, 2] : [2, -1])
          .unbind(pairAxis);
        const rotated = rl.stack(
          [p.mul(cos).sub(q.mul(sin)), p.mul(sin).add(q.mul(cos))],
          pairAxis,
        );
        return joinHeads(
          rl.cat([rotated.flatten(3), x.narrow(3, width, x.size(3) - width)], 3),
          input,
        );
      };
    },
  },
};
