import { invalid, RushlightError, show } from '../runtime/errors';
import { checkTensor, type Tensor } from '../tensor/tensor';

/** @internal */
export function checkNumber(
  subject: string,
  name: string,
  value: unknown,
  above = -Infinity,
): number {
  if (Number.isFinite(value) && (value as number) > above) return value as number;
  const bound = above > -Infinity ? ` above ${above}` : '';
  throw invalid(`${subject}: ${name} must be a finite number${bound}, not ${show(value)}`);
}

/** @internal */
export function checkChoice(
  subject: string,
  name: string,
  value: unknown,
  choices: readonly unknown[],
): void {
  if (choices.includes(value)) return;
  throw invalid(
    `${subject}: ${name} must be one of ${choices.map((c) => show(c)).join(', ')}, not ${show(value)}`,
  );
}

/** @internal `[..., time]` as `[signals, time]`. */
export function signalsOf(subject: string, given: unknown): Tensor {
  const waveform = checkTensor(subject, 'waveform', given);
  if (waveform.ndim === 0)
    throw new RushlightError('SHAPE', `${subject}: waveform must be [..., time], not 0-d`);
  if (!waveform.isFloatingPoint() && !waveform.isComplex()) {
    throw new RushlightError('DTYPE', `${subject}: waveform must be floats, not ${waveform.dtype}`);
  }
  return waveform.unsqueeze(0).flatten(0, -2);
}
