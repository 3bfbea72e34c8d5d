import { bindArguments, checkBoolean, checkInteger } from '../runtime/options';
import { type FunctionEvent, FunctionEventAvg } from './event';
import { formatTable, type ProfileFacts, type TableOptions } from './table';

/** How `keyAverages` splits events of one name. */
export interface GroupOptions {
  /** Split by the shapes of the arguments, which needs `recordShapes`. */
  groupByInputShape?: boolean;
  /** Split by this many innermost frames, which needs `withStack`. */
  groupByStackN?: number;
  /** Split by the kinds of the arguments, as `add(tensor)` and `add(number)`, which needs `recordShapes`. */
  groupByOverloadName?: boolean;
}

const factsOf = new WeakMap<object, ProfileFacts>();

/** @internal */
export function listOf<T extends FunctionEvent | FunctionEventAvg>(
  items: Iterable<T>,
  facts?: ProfileFacts,
): EventList<T> {
  const list = new EventList<T>();
  for (const item of items) list.push(item);
  if (facts) factsOf.set(list, facts);
  return list;
}

/** An array of events or of their groups. `filter` gives another EventList. */
export class EventList<
  T extends FunctionEvent | FunctionEventAvg = FunctionEvent,
> extends Array<T> {
  /** @internal Methods such as `map` give plain arrays. */
  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }

  /** The items that pass, as an EventList. Example: `events.filter((e) => e.flops > 0).table()`. */
  override filter(
    keep: (item: T, index: number, all: T[]) => unknown,
    thisArg?: unknown,
  ): EventList<T> {
    return listOf(super.filter(keep, thisArg), factsOf.get(this));
  }

  /** The sum of its self times in microseconds, which the table's percentages refer to. Example: `2377.4`. */
  get selfCpuTimeTotal(): number {
    return this.reduce((sum, item) => sum + item.selfCpuTimeTotal, 0);
  }

  /** One group per name, in order of first appearance. Example: `keyAverages({groupByInputShape: true})`. */
  keyAverages(options?: GroupOptions): EventList<FunctionEventAvg>;
  /** The same with positional arguments. Example: `keyAverages(true, 2)`. */
  keyAverages(groupByInputShape: boolean, groupByStackN?: number): EventList<FunctionEventAvg>;
  keyAverages(...args: unknown[]): EventList<FunctionEventAvg> {
    const defaults = { groupByInputShape: false, groupByStackN: 0, groupByOverloadName: false };
    const by = bindArguments('keyAverages', args, defaults);
    checkBoolean('keyAverages', 'groupByInputShape', by.groupByInputShape);
    checkBoolean('keyAverages', 'groupByOverloadName', by.groupByOverloadName);
    checkInteger('keyAverages', 'groupByStackN', by.groupByStackN);
    const groups = new Map<string, FunctionEventAvg>();
    for (const event of this.flatMap((item) =>
      item instanceof FunctionEventAvg ? item.members : [item as FunctionEvent],
    )) {
      const inputShapes = by.groupByInputShape ? event.inputShapes : [];
      const stack = event.stack.slice(0, by.groupByStackN);
      const overload = by.groupByOverloadName && event.inputDtypes.map(Boolean);
      const identity = JSON.stringify([
        event.key,
        event.scope,
        event.isAsync,
        inputShapes,
        stack,
        overload,
      ]);
      const group =
        groups.get(identity) ?? Object.assign(new FunctionEventAvg(), { inputShapes, stack });
      groups.set(identity, group.add(event));
    }
    return listOf(groups.values(), factsOf.get(this));
  }

  /** Everything summed under the key `Total`. Its total time counts nested calls more than once. Example: `totalAverage().flops`. */
  totalAverage(): FunctionEventAvg {
    const total = Object.assign(new FunctionEventAvg(), { key: 'Total' });
    for (const item of this) total.include(item);
    return total;
  }

  /** The items as a text table. Example: `table({sortBy: 'selfCpuTimeTotal', rowLimit: 10})`. */
  table(options?: TableOptions): string {
    return formatTable(this, factsOf.get(this), options);
  }
}
