// Finds a step that meets the strong Wolfe conditions (Nocedal and Wright, algorithms 3.5 and 3.6),
// with PyTorch's safeguards.

/** The loss and its slope at `step` along the line. */
export interface Probe {
  step: number;
  loss: number;
  slope: number;
}

const SUFFICIENT_DECREASE = 1e-4;
const CURVATURE = 0.9;

/** Where in [least, most] the cubic through two probes is lowest. */
function cubicMinimum(a: Probe, b: Probe, least: number, most: number): number {
  const [left, right] = a.step <= b.step ? [a, b] : [b, a];
  const width = right.step - left.step;
  const bend = left.slope + right.slope - (3 * (right.loss - left.loss)) / width;
  const root = Math.sqrt(bend ** 2 - left.slope * right.slope);
  const lowest =
    right.step - (width * (right.slope + root - bend)) / (right.slope - left.slope + 2 * root);
  return Number.isNaN(lowest) ? (least + most) / 2 : Math.min(Math.max(lowest, least), most);
}

/** Probes at `first`, and then at most `budget` times. It gives up on a bracket under `narrowest`. */
export function strongWolfe<P extends Probe>(
  probe: (step: number) => P,
  start: P,
  first: number,
  budget: number,
  narrowest: number,
): P {
  const fallsEnough = (p: P) => p.loss <= start.loss + SUFFICIENT_DECREASE * p.step * start.slope;
  const isFlat = (p: P) => Math.abs(p.slope) <= -CURVATURE * start.slope;
  const lowerFirst = (a: P, b: P) => (a.loss <= b.loss || Number.isNaN(b.loss) ? [a, b] : [b, a]);

  let [previous, current] = [start, probe(first)];
  let used = 0;
  for (; ; used++) {
    if (used >= budget) return lowerFirst(start, current)[0];
    if (!fallsEnough(current) || (used > 1 && current.loss >= previous.loss)) break;
    if (isFlat(current)) return current;
    if (current.slope >= 0) break;
    const least = current.step + 0.01 * (current.step - previous.step);
    [previous, current] = [
      current,
      probe(cubicMinimum(previous, current, least, 10 * current.step)),
    ];
  }

  let [low, high] = lowerFirst(previous, current);
  for (let wasNearEnd = false; used < budget; used++) {
    const [least, most] = [Math.min(low.step, high.step), Math.max(low.step, high.step)];
    if (most - least < narrowest) break;
    let step = cubicMinimum(low, high, least, most);
    // A second probe in a row near an end would hardly narrow the bracket.
    const margin = 0.1 * (most - least);
    const gap = Math.min(most - step, step - least);
    const movesIn: boolean = gap < margin && (wasNearEnd || gap <= 0);
    if (movesIn) step = most - step < step - least ? most - margin : least + margin;
    wasNearEnd = gap < margin && !movesIn;

    const next = probe(step);
    if (!fallsEnough(next) || next.loss >= low.loss) [low, high] = lowerFirst(low, next);
    else if (isFlat(next)) return next;
    else [low, high] = [next, next.slope * (high.step - low.step) >= 0 ? low : high];
  }
  return low;
}
