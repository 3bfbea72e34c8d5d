import type { FunctionEvent, Interval } from './event';

type Span = Pick<Interval, 'start' | 'end'>;

// About a nanosecond. As a power of two, it keeps the sum of a start and a duration exact.
const STEP = 2 ** -10;

const onGrid = (time: number): number => Math.round(time / STEP) * STEP;

/**
 * Where each event lies in a trace. Viewers tell events apart by their start, which a browser's
 * coarse clock gives to many at once, so ties are moved apart by the least that keeps them nested.
 */
export function distinctTimes(events: FunctionEvent[]): (event: FunctionEvent) => Span {
  // By id, which rises through the events. Those that are not placed keep NaN.
  const starts = new Float64Array((events.at(-1)?.id ?? 0) + 1).fill(Number.NaN);
  const ends = starts.slice();
  let earliest = -Infinity;
  const place = (event: FunctionEvent) => {
    if (event.isAsync || (event.name === '[memory]' && !event.isUserAnnotation)) return;
    const start = Math.max(onGrid(event.timeRange.start), earliest);
    earliest = start + STEP;
    event.cpuChildren.forEach(place);
    earliest = Math.max(onGrid(event.timeRange.end), earliest);
    starts[event.id] = start;
    ends[event.id] = earliest;
  };
  for (const event of events) if (!event.cpuParent) place(event);
  return ({ id, timeRange }) =>
    Number.isNaN(starts[id]) ? timeRange : { start: starts[id], end: ends[id] };
}
