// What L-BFGS remembers, as the flat record that an optimizer's state is: the last `gradient`,
// `direction` and `stepSize`, and `pairs` of a step `s0`, the gradient's change `y0` and their product `ys0`.
import { keep } from '../runtime/scope';
import { Tensor } from '../tensor/tensor';
import type { ParamState } from './optimizer';

interface Pair {
  s: Tensor;
  y: Tensor;
  ys: number;
}

const LEAST_CURVATURE = 1e-10;

function pairsIn(state: ParamState): Pair[] {
  return Array.from(
    { length: (state.pairs as number) ?? 0 },
    (_, i) => ({ s: state[`s${i}`], y: state[`y${i}`], ys: state[`ys${i}`] }) as Pair,
  );
}

export function isMemory(state: ParamState, length: number): boolean {
  if (!Number.isInteger(state.pairs) || Object.keys(state).length !== 4 + 3 * Number(state.pairs))
    return false;
  const pairs = pairsIn(state);
  const vectors = [state.gradient, state.direction, ...pairs.flatMap(({ s, y }) => [s, y])];
  return (
    vectors.every((t) => t instanceof Tensor && String(t.shape) === String(length)) &&
    [state.stepSize, ...pairs.map(({ ys }) => ys)].every((value) => typeof value === 'number')
  );
}

/** Minus the gradient, times the inverse Hessian that the pairs imply. */
function twoLoops(pairs: Pair[], gradient: Tensor): Tensor {
  const direction = gradient.neg();
  const shares = pairs.map(() => 0);
  for (let i = pairs.length - 1; i >= 0; i--) {
    shares[i] = pairs[i].s.dot(direction).item() / pairs[i].ys;
    direction.sub_(pairs[i].y, { alpha: shares[i] });
  }
  const last = pairs.at(-1);
  if (last) direction.mul_(last.ys / last.y.dot(last.y).item());
  for (const [i, { s, y, ys }] of pairs.entries())
    direction.add_(s, { alpha: shares[i] - y.dot(direction).item() / ys });
  return direction;
}

/** The memory after the last step led to `gradient`. It frees what `state` alone held. */
export function advance(
  state: ParamState,
  gradient: Tensor,
  stepSize: number,
  historySize: number,
): ParamState {
  let pairs = pairsIn(state);
  if (state.gradient !== undefined) {
    const s = (state.direction as Tensor).mul(state.stepSize);
    const y = gradient.sub(state.gradient);
    const ys = y.dot(s).item();
    if (ys > LEAST_CURVATURE) pairs = [...pairs, { s, y, ys }].slice(-historySize);
  }
  const next: ParamState = {
    gradient: gradient.clone(),
    direction: twoLoops(pairs, gradient),
    stepSize,
    pairs: pairs.length,
  };
  for (const [i, { s, y, ys }] of pairs.entries())
    Object.assign(next, { [`s${i}`]: s, [`y${i}`]: y, [`ys${i}`]: ys });
  const kept = new Set(Object.values(keep(next)));
  for (const value of Object.values(state))
    if (value instanceof Tensor && !kept.has(value)) value.dispose();
  return next;
}
