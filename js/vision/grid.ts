import { pad } from '../generated/functional';
import { stack } from '../generated/functions';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, checkBoolean, checkInteger } from '../runtime/options';
import { scope } from '../runtime/scope';
import { checkTensor, type Tensor } from '../tensor/tensor';

/** The options of `vision.makeGrid`. */
export interface GridOptions {
  /** The pictures in each row, 8 by default. */
  nrow?: number;
  /** The pixels between and around them, 2 by default. */
  padding?: number;
  /** Whether to map `valueRange` to 0 to 1. */
  normalize?: boolean;
  /** By default the least and greatest value. */
  valueRange?: readonly [number, number] | null;
  /** Whether each picture is normalised by its own range. */
  scaleEach?: boolean;
  /** The value of the padding, 0 by default. */
  padValue?: number;
}

type Pictures = Tensor | readonly Tensor[];

/** `[count, channels, height, width]`, with grey repeated three times. */
function batchOf(given: Pictures): Tensor {
  const pictures = (
    Array.isArray(given) ? stack(given) : checkTensor('makeGrid', 'tensor', given)
  ).detach();
  const { shape } = pictures;
  if (shape.length < 2 || shape.length > 4 || shape.includes(0)) {
    throw new RushlightError(
      'SHAPE',
      `makeGrid: expected [count, channels, height, width] or one picture, and some pixels, not ${show(shape)}`,
    );
  }
  const batch = pictures.reshape([1, 1, ...shape].slice(-4));
  return batch.size(1) === 1 ? batch.expand(-1, 3, -1, -1) : batch;
}

function normalized(batch: Tensor, { valueRange, scaleEach }: Required<GridOptions>): Tensor {
  const dims = scaleEach ? [1, 2, 3] : [0, 1, 2, 3];
  const values = batch.isFloatingPoint() ? batch : batch.float();
  const [low, high] = valueRange?.map((end) => values.newFull([], end)) ?? [
    values.amin(dims, true),
    values.amax(dims, true),
  ];
  return values.clamp(low, high).sub_(low).div_(high.sub(low).clampMin(1e-5));
}

/** Lays out a batch or list of pictures as one, of `[channels, height, width]`. It has no gradient. */
export function makeGrid(tensor: Pictures, options?: GridOptions): Tensor;
export function makeGrid(
  tensor: Pictures,
  nrow: number,
  padding?: number | GridOptions,
  options?: GridOptions,
): Tensor;
export function makeGrid(tensor: Pictures, ...rest: unknown[]): Tensor {
  const options = bindArguments<Required<GridOptions>>('makeGrid', rest, {
    nrow: 8,
    padding: 2,
    normalize: false,
    valueRange: null,
    scaleEach: false,
    padValue: 0,
  });
  const { nrow, padding, valueRange, padValue: value } = options;
  checkInteger('makeGrid', 'nrow', nrow, 1);
  checkInteger('makeGrid', 'padding', padding);
  for (const name of ['normalize', 'scaleEach'] as const)
    checkBoolean('makeGrid', name, options[name]);
  if (
    valueRange !== null &&
    !(Array.isArray(valueRange) && valueRange.length === 2 && valueRange.every(Number.isFinite))
  ) {
    throw invalid(`makeGrid: valueRange must be [least, greatest], not ${show(valueRange)}`);
  }
  return scope(() => {
    const batch = options.normalize ? normalized(batchOf(tensor), options) : batchOf(tensor);
    const count = batch.size(0);
    if (count === 1) return batch.squeeze(0).clone();
    const columns = Math.min(nrow, count);
    const rows = Math.ceil(count / columns);
    const cells = pad(batch, [padding, 0, padding, 0, 0, 0, 0, rows * columns - count], { value });
    const grid = cells
      .unflatten(0, [rows, columns])
      .permute(2, 0, 3, 1, 4)
      .flatten(3)
      .flatten(1, 2);
    return pad(grid, [0, padding, 0, padding], { value });
  });
}
