// Batches of sequences that differ in length, stored without their padding.
import * as rl from '../generated/functions';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, checkBoolean, checkInteger } from '../runtime/options';
import { scope } from '../runtime/scope';
import { nameFields } from '../tensor/binder';
import { tensor } from '../tensor/create';
import { checkTensor, newHandle, Tensor } from '../tensor/tensor';
import type { Arguments } from './layer';

type Order = Tensor | null;

/** The steps of a batch of sequences. Like other tuples, it is an array that also has field names. */
export type PackedSequence = [
  data: Tensor,
  batchSizes: Tensor,
  sortedIndices: Order,
  unsortedIndices: Order,
] & {
  /** Step 0 of every sequence, then step 1 of those that have one, and so on, the longest first. */
  data: Tensor;
  /** How many sequences have each step. */
  batchSizes: Tensor;
  /** The order that puts the longest first, or null if the batch came in it. */
  sortedIndices: Order;
  /** The order that undoes `sortedIndices`. */
  unsortedIndices: Order;
};

function pack(data: Tensor, batchSizes: Tensor, sortedIndices: Order, unsortedIndices: Order) {
  const fields = { data, batchSizes, sortedIndices, unsortedIndices };
  return nameFields(Object.values(fields), Object.keys(fields)) as PackedSequence;
}

/** @internal Other data in the same layout, with handles of its own. */
export const withData = (
  [, sizes, sorted, unsorted]: PackedSequence,
  data: Tensor,
): PackedSequence =>
  pack(
    data,
    newHandle(sizes),
    sorted ? newHandle(sorted) : null,
    unsorted ? newHandle(unsorted) : null,
  );

/** @internal */
export const reorder = (t: Tensor, dim: number, order: Order): Tensor =>
  order ? t.indexSelect(dim, order) : t;

const integers = (values: number[]): Tensor => tensor(values, { dtype: 'int64' });
const neverRises = (values: number[]): boolean =>
  values.every((value, i) => i === 0 || value <= values[i - 1]);

/** @internal Checks a packed sequence, which a user may have put together. */
export function batchSizesOf(subject: string, sequence: unknown): number[] {
  const [data, batchSizes] = Array.isArray(sequence) ? sequence : [];
  if (!(data instanceof Tensor && batchSizes instanceof Tensor && batchSizes.ndim === 1)) {
    throw invalid(`${subject}: ${show(sequence)} is not a packed sequence`);
  }
  const sizes = batchSizes.tolist() as number[];
  const total = sizes.reduce((sum, size) => sum + size, 0);
  if (neverRises(sizes) && sizes[sizes.length - 1] > 0 && total === data.shape[0]) return sizes;
  throw new RushlightError(
    'SHAPE',
    `${subject}: batchSizes ${show(sizes)} do not describe data of shape ${show(data.shape)}`,
  );
}

// Where each row of the packed data lies in a padded batch of `[time, batch]`, once that is flattened.
function paddedPlaces(batchSizes: Tensor, batch: number, sorted: Order): Tensor {
  const [steps, ranks] = rl.where(rl.arange(batch).lt(batchSizes.unsqueeze(1)));
  return steps.mul(batch).add(sorted ? sorted.indexSelect(0, ranks) : ranks);
}

/** Packs `[time, batch, ...]`, or a batch that comes first, keeping `lengths[i]` steps of sequence `i`. */
export function packPaddedSequence(
  input: Tensor,
  lengths: Tensor | readonly number[],
  ...args: Arguments<
    { batchFirst?: boolean; enforceSorted?: boolean },
    ['batchFirst', 'enforceSorted']
  >
): PackedSequence {
  const subject = 'packPaddedSequence';
  const options = bindArguments(subject, args, { batchFirst: false, enforceSorted: true });
  for (const [name, flag] of Object.entries(options)) checkBoolean(subject, name, flag);
  const { shape } = checkTensor(subject, 'input', input);
  const [time, batch] = options.batchFirst ? [shape[1], shape[0]] : shape;
  const list = [lengths instanceof Tensor ? lengths.tolist() : lengths]
    .flat()
    .map((length) => checkInteger(subject, 'each length', length, 1));
  if (!batch || list.length !== batch || !list.every((length) => length <= time)) {
    throw new RushlightError(
      'SHAPE',
      `${subject}: lengths ${show(list)} do not suit an input of shape ${show(shape)}`,
    );
  }
  if (options.enforceSorted && !neverRises(list)) {
    throw invalid(
      `${subject}: lengths ${show(list)} must not rise; pass {enforceSorted: false} to have them sorted`,
    );
  }
  return scope(() => {
    const counts = integers(list);
    const sorted = options.enforceSorted ? null : counts.argsort(0, true);
    const batchSizes = rl.arange(counts.max()).unsqueeze(1).lt(counts).sum(1);
    const rows = (options.batchFirst ? input.transpose(0, 1) : input).flatten(0, 1);
    const data = rows.indexSelect(0, paddedPlaces(batchSizes, batch, sorted));
    return pack(data, batchSizes, sorted, sorted?.argsort() ?? null);
  });
}

/** The options of `padPackedSequence`. */
export interface PadPackedOptions {
  batchFirst?: boolean;
  paddingValue?: number;
  /** The number of steps in the result. The default is that of the longest sequence. */
  totalLength?: number | null;
}

/** The inverse of `packPaddedSequence`: the padded batch in its first order, and the lengths. */
export function padPackedSequence(
  sequence: PackedSequence,
  ...args: Arguments<PadPackedOptions, ['batchFirst', 'paddingValue', 'totalLength']>
): [padded: Tensor, lengths: Tensor] {
  const subject = 'padPackedSequence';
  const { batchFirst, paddingValue, totalLength } = bindArguments(subject, args, {
    batchFirst: false,
    paddingValue: 0,
    totalLength: null,
  });
  const sizes = batchSizesOf(subject, sequence);
  const time = checkInteger(subject, 'totalLength', totalLength ?? sizes.length, sizes.length);
  const [data, batchSizes, sorted, unsorted] = sequence;
  const [batch] = sizes;
  return scope(() => {
    const padded = data
      .newFull([time * batch, ...data.shape.slice(1)], paddingValue)
      .indexCopy_(0, paddedPlaces(batchSizes, batch, sorted), data)
      .unflatten(0, [time, batch]);
    const lengths = rl.arange(batch).unsqueeze(1).lt(batchSizes).sum(1);
    return [
      batchFirst ? padded.transpose(0, 1).contiguous() : padded,
      reorder(lengths, 0, unsorted),
    ];
  });
}

/**
 * @internal Runs one direction of a recurrent layer over packed data. Steps with the same batch size
 * form a dense `[time, batch, features]`, which `sweep` takes whole. The other sequences keep their state.
 */
export function sweepPacked(
  data: Tensor,
  batchSizes: number[],
  start: Tensor[],
  reverse: boolean,
  sweep: (steps: Tensor, state: Tensor[]) => [Tensor, Tensor[]],
): [Tensor, Tensor[]] {
  const stepsBySize = new Map<number, number>();
  for (const size of batchSizes) stepsBySize.set(size, (stepsBySize.get(size) ?? 0) + 1);
  const runs = [...stepsBySize];
  const blocks = data.split(runs.map(([size, steps]) => size * steps));
  const outputs: Tensor[] = new Array(runs.length);
  let state = start;
  for (const i of reverse ? [...runs.keys()].reverse() : runs.keys()) {
    const [size, steps] = runs[i];
    [outputs[i], state] = scope(() => {
      const parts = state.map((part) => part.split([size, part.size(0) - size]));
      const [output, end] = sweep(
        blocks[i].unflatten(0, [steps, size]),
        parts.map(([running]) => running),
      );
      return [output.flatten(0, 1), end.map((part, k) => rl.cat([part, parts[k][1]]))] as const;
    });
  }
  return [rl.cat(outputs), state];
}
