// For schedulers that also move an optimizer's momentum, which for Adam is its first beta.
import { invalid } from '../runtime/errors';
import { checkBoolean } from '../runtime/options';
import type { Optimizer } from './optimizer';

export function checkCycleMomentum(
  kind: string,
  cycleMomentum: unknown,
  { defaults }: Optimizer,
): void {
  const hasMomentum = 'momentum' in defaults || 'betas' in defaults;
  if (checkBoolean(kind, 'cycleMomentum', cycleMomentum) && !hasMomentum) {
    throw invalid(`${kind}: the optimizer has no momentum; pass cycleMomentum: false`);
  }
}

export function setMomenta(optimizer: Optimizer, momentumOf: (index: number) => number): void {
  const groups = optimizer.paramGroups as { momentum?: number; betas?: readonly number[] }[];
  for (const [index, group] of groups.entries()) {
    if (group.betas) group.betas = [momentumOf(index), group.betas[1]];
    else group.momentum = momentumOf(index);
  }
}
