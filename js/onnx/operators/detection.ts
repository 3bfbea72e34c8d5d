import * as rl from '../../index';
import { demand, listed } from '../errors';
import type { Operators } from './operator';

type Tensor = rl.Tensor;

/** `[batch, boxes, 4]`, with the two low coordinates and then the two high ones. */
function cornersOf(boxes: Tensor, centred: boolean): Tensor {
  const [first, second] = boxes.detach().chunk(2, 2);
  const [p, q] = centred ? [first.sub(second.div(2)), first.add(second.div(2))] : [first, second];
  return rl.cat([p.minimum(q), p.maximum(q)], 2);
}

/** The intersection over the union of the boxes that start at `i` and `j`. */
function overlap(corners: Float32Array, i: number, j: number): number {
  const shared = (k: number) =>
    Math.max(
      Math.min(corners[i + k + 2], corners[j + k + 2]) - Math.max(corners[i + k], corners[j + k]),
      0,
    );
  const area = (at: number) =>
    (corners[at + 2] - corners[at]) * (corners[at + 3] - corners[at + 1]);
  const intersection = shared(0) * shared(1);
  return Math.fround(intersection / (area(i) + area(j) - intersection));
}

export const detection: Operators = {
  NonMaxSuppression: {
    inputs: 't t n? n? n?',
    build(a) {
      const centred = a.flag('center_point_box');
      return (boxes: Tensor, scores: Tensor, most = 0, mostOverlap = 0, leastScore = -Infinity) => {
        const [batches, classes, count] = scores.shape;
        const agree = scores.ndim === 3 && `${boxes.shape}` === `${[batches, count, 4]}`;
        demand(
          agree,
          'SHAPE',
          () => `the boxes ${listed(boxes.shape)} do not suit the scores ${listed(scores.shape)}`,
        );
        const corners = cornersOf(boxes.to('float32'), centred).toTypedArray() as Float32Array;
        const order = scores.argsort(2, true).to('int32').toTypedArray() as Int32Array;
        const candidates = scores.gt(leastScore).sum(2).to('int32').toTypedArray() as Int32Array;
        const chosen: number[] = [];
        for (const [row, length] of candidates.entries()) {
          const batch = Math.floor(row / classes);
          const kept: number[] = [];
          for (const box of order.subarray(row * count, row * count + length)) {
            if (kept.length >= most) break;
            const at = 4 * (batch * count + box);
            if (kept.some((other) => overlap(corners, at, other) > mostOverlap)) continue;
            kept.push(at);
            chosen.push(batch, row % classes, box);
          }
        }
        return rl.tensor(Int32Array.from(chosen), {
          dtype: 'int64',
          shape: [chosen.length / 3, 3],
        });
      };
    },
  },
};
