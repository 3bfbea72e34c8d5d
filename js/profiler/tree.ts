// What needs the whole tree of events, which come parents first.
import { type FunctionEvent, SCOPE } from './event';

/** An only child with its parent's name becomes part of the parent. */
function foldRepeats(events: FunctionEvent[]): FunctionEvent[] {
  const folded = new Set<FunctionEvent>();
  for (const event of events) {
    while (!folded.has(event) && event.cpuChildren.length === 1) {
      const [child] = event.cpuChildren;
      if (child.name !== event.name || child.scope !== event.scope) break;
      folded.add(child);
      event.flops ||= child.flops;
      if (event.sequenceNr < 0) event.sequenceNr = child.sequenceNr;
      event.cpuChildren = child.cpuChildren;
      for (const grandchild of child.cpuChildren) grandchild.cpuParent = event;
    }
  }
  return events.filter((event) => !folded.has(event));
}

/** An op's formula covers the ops inside it, while a backward node's estimate gives way to them. */
function countFlopsOnce(events: FunctionEvent[]): void {
  const covered = new Set<FunctionEvent | null>();
  for (const event of events) {
    const isInside = covered.has(event.cpuParent);
    if (isInside) event.flops = 0;
    if (isInside || (event.flops > 0 && event.scope === SCOPE.operator)) covered.add(event);
  }
  const countedInside = new Set<FunctionEvent | null>();
  for (const event of events.toReversed()) {
    if (countedInside.has(event)) event.flops = 0;
    if (event.flops > 0 || countedInside.has(event)) countedInside.add(event.cpuParent);
  }
}

/** Nested ops have their parent's stack, and backward nodes that of their forward call. */
function shareStacks(events: FunctionEvent[]): void {
  const forwardStacks = new Map<number, string[]>();
  for (const event of events) {
    if (event.stack.length === 0) event.stack = event.cpuParent?.stack ?? event.stack;
    if (event.scope === SCOPE.backward)
      event.stack = forwardStacks.get(event.sequenceNr) ?? event.stack;
    else if (event.sequenceNr >= 0) forwardStacks.set(event.sequenceNr, event.stack);
  }
}

export function completeTree(parsed: FunctionEvent[]): FunctionEvent[] {
  const events = foldRepeats(parsed);
  countFlopsOnce(events);
  shareStacks(events);
  return events;
}
