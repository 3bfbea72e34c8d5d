// The formats that other tools read.
import { type FunctionEvent, SCOPE } from './event';
import { JsonList } from './json-list';
import type { MemoryRecord } from './log';
import { distinctTimes } from './trace-times';

const PID = 1;
const MAIN_THREAD = 1;

function argsOf(event: FunctionEvent): Record<string, unknown> {
  return {
    ...(event.inputShapes.length > 0 && {
      'Input Dims': event.inputShapes,
      'Input Strides': event.inputStrides,
      'Input type': event.inputDtypes,
      'Concrete Inputs': event.concreteInputs.map((value) =>
        value === null ? '' : Array.isArray(value) ? `[${value.join(', ')}]` : String(value),
      ),
    }),
    ...(event.sequenceNr >= 0 && {
      'Sequence number': event.sequenceNr,
      'Fwd thread id': event.fwdThread ?? 0,
    }),
    ...(event.flops > 0 && { FLOPs: event.flops }),
    ...(event.stack.length > 0 && { 'Call stack': event.stack.join(';') }),
  };
}

/** `baseTime` is when the profiler started, in milliseconds since 1970. */
export function chromeTrace(
  events: FunctionEvent[],
  memory: MemoryRecord[],
  baseTime: number,
): string {
  const traceEvents = new JsonList();
  const add = (ph: string, name: string, ts: number, rest: object) =>
    traceEvents.push({ ph, name, ts, pid: PID, tid: MAIN_THREAD, ...rest });
  add('M', 'process_name', 0, { args: { name: 'rushlight' } });
  add('M', 'thread_name', 0, { args: { name: 'calling thread' } });

  // Viewers need the events of a row to nest, so async ranges that overlap get rows of their own.
  const busyUntil: number[] = [];
  const rowFor = ({ start, end }: FunctionEvent['timeRange']) => {
    let row = busyUntil.findIndex((time) => time <= start);
    if (row < 0) {
      row = busyUntil.length;
      add('M', 'thread_name', 0, { tid: MAIN_THREAD + 1 + row, args: { name: 'async ranges' } });
    }
    busyUntil[row] = end;
    return MAIN_THREAD + 1 + row;
  };

  const timeOf = distinctTimes(events);
  const forwards = new Map<number, FunctionEvent>();
  for (const event of events) {
    if (event.name === '[memory]' && !event.isUserAnnotation) continue;
    const { start, end } = timeOf(event);
    add('X', event.traceName, start, {
      cat: event.isUserAnnotation ? 'user_annotation' : 'cpu_op',
      tid: event.isAsync ? rowFor(event.timeRange) : MAIN_THREAD,
      dur: end - start,
      args: argsOf(event),
    });
    if (event.scope === SCOPE.operator && event.sequenceNr >= 0)
      forwards.set(event.sequenceNr, event);
    const forward = event.scope === SCOPE.backward && forwards.get(event.sequenceNr);
    if (!forward) continue;
    // DevTools binds an arrow to the first slice with its time and category.
    add('s', 'fwdbwd', timeOf(forward).start, { cat: 'cpu_op', id: event.id });
    add('f', 'fwdbwd', start, { cat: 'cpu_op', id: event.id, bp: 'e' });
  }

  for (const { time, bytes, address, total } of memory) {
    const args = { Bytes: bytes, Addr: address, 'Total Allocated': total };
    add('i', '[memory]', time, { cat: 'cpu_instant_event', s: 't', args });
    add('C', 'Tensor memory', time, { cat: 'memory', args: { Bytes: total } });
  }
  const baseTimeNanoseconds = Math.round(baseTime) * 1e6;
  return traceEvents.within(
    { schemaVersion: 1, displayTimeUnit: 'ms', baseTimeNanoseconds },
    'traceEvents',
  );
}

export const foldedStacks = (events: FunctionEvent[]): string =>
  events
    .filter((event) => event.stack.length > 0 && event.selfCpuTimeTotal >= 1)
    .map((event) => {
      const frames = event.stack.toReversed().map((frame) => frame.replace(/[\s;]/g, '_'));
      return `${frames.join(';')} ${Math.trunc(event.selfCpuTimeTotal)}\n`;
    })
    .join('');
