import * as F from '../../generated/functional';
import * as rl from '../../generated/functions';
import { invalid, RushlightError, show } from '../../runtime/errors';
import { bindArguments } from '../../runtime/options';
import { scope } from '../../runtime/scope';
import { checkTensor, type Tensor } from '../../tensor/tensor';
import { listOf } from '../containers';
import type { Arguments } from '../layer';

export { type PackedSequence, packPaddedSequence, padPackedSequence } from '../packed-sequence';

/** The options of `padSequence`. */
export interface PadSequenceOptions {
  batchFirst?: boolean;
  paddingValue?: number | bigint | boolean;
  paddingSide?: 'left' | 'right';
}

/** Stacks tensors `[length, ...]` of differing lengths as `[longest, batch, ...]`, or batch first. */
export function padSequence(
  sequences: Iterable<Tensor>,
  ...args: Arguments<PadSequenceOptions, ['batchFirst', 'paddingValue', 'paddingSide']>
): Tensor {
  const subject = 'padSequence';
  const { batchFirst, paddingValue, paddingSide } = bindArguments(subject, args, {
    batchFirst: false,
    paddingValue: 0,
    paddingSide: 'right',
  });
  if (paddingSide !== 'left' && paddingSide !== 'right') {
    throw invalid(`${subject}: paddingSide must be 'left' or 'right', not ${show(paddingSide)}`);
  }
  const list = listOf(subject, sequences);
  if (list.length === 0) throw invalid(`${subject}: there are no sequences`);
  const shapes = list.map((sequence) => checkTensor(subject, 'each sequence', sequence).shape);
  const odd = shapes.find(
    (shape) => !shape.length || `${shape.slice(1)}` !== `${shapes[0].slice(1)}`,
  );
  if (odd) {
    throw new RushlightError(
      'SHAPE',
      `${subject}: sequences may differ only in their first size, but there are shapes ${show(shapes[0])} and ${show(odd)}`,
    );
  }
  const longest = shapes.reduce((most, [length]) => Math.max(most, length), 0);
  const untouched = new Array(2 * shapes[0].length - 2).fill(0);
  return scope(() => {
    const padded = list.map((sequence, i) => {
      const missing = longest - shapes[i][0];
      const sides = paddingSide === 'left' ? [missing, 0] : [0, missing];
      return F.pad(sequence, [...untouched, ...sides], 'constant', paddingValue);
    });
    return rl.stack(padded, batchFirst ? 0 : 1);
  });
}
