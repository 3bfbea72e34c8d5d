// Limits on gradients, applied in place between backward and the optimizer's step.
import * as rl from '../../generated/functions';
import { invalid, RushlightError, show } from '../../runtime/errors';
import { bindArguments, REQUIRED } from '../../runtime/options';
import { scope } from '../../runtime/scope';
import { checkTensor, Tensor } from '../../tensor/tensor';
import { listOf } from '../containers';
import type { Arguments } from '../layer';

function gradientsOf(subject: string, parameters: Tensor | Iterable<Tensor>): Tensor[] {
  const list = parameters instanceof Tensor ? [parameters] : listOf(subject, parameters);
  return [...new Set(list)].flatMap((t) => checkTensor(subject, 'each parameter', t).grad ?? []);
}

function checkLimit(subject: string, name: string, value: unknown): void {
  if (typeof value === 'number' && value >= 0) return;
  throw invalid(`${subject}: ${name} must be a number of at least 0, not ${show(value)}`);
}

/** Scales the gradients so that their joint norm is at most `maxNorm`. Returns the norm before. */
export function clipGradNorm_(
  parameters: Tensor | Iterable<Tensor>,
  ...args: Arguments<
    { maxNorm: number; normType?: number; errorIfNonfinite?: boolean },
    ['maxNorm', 'normType', 'errorIfNonfinite']
  >
): Tensor {
  const subject = 'clipGradNorm_';
  const { maxNorm, normType, errorIfNonfinite } = bindArguments(subject, args, {
    maxNorm: REQUIRED,
    normType: 2,
    errorIfNonfinite: false,
  });
  checkLimit(subject, 'maxNorm', maxNorm);
  return scope(() => {
    const grads = gradientsOf(subject, parameters).filter((grad) => grad.numel() > 0);
    if (grads.length === 0) return rl.zeros([]);
    const total = rl.stack(grads.map((grad) => grad.norm(normType))).norm(normType);
    const norm = Number(total.item());
    if (errorIfNonfinite && !Number.isFinite(norm)) {
      throw new RushlightError('AUTOGRAD', `${subject}: the gradients' norm is ${norm}`);
    }
    const factor = Math.min(maxNorm / (norm + 1e-6), 1);
    if (factor !== 1) for (const grad of grads) grad.mul_(factor);
    return total;
  });
}

/** Clamps each element of the gradients to [-clipValue, clipValue]. */
export function clipGradValue_(
  parameters: Tensor | Iterable<Tensor>,
  clipValue: number | { clipValue: number },
): void {
  const subject = 'clipGradValue_';
  const limit: number = bindArguments(subject, [clipValue], { clipValue: REQUIRED }).clipValue;
  checkLimit(subject, 'clipValue', limit);
  scope(() => {
    for (const grad of gradientsOf(subject, parameters)) grad.clamp_(-limit, limit);
  });
}
