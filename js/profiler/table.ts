// The text table, laid out like torch.profiler's.
import { invalid, show } from '../runtime/errors';
import { checkBoolean, checkInteger, readOptions } from '../runtime/options';
import { printable } from '../runtime/printable';
import { type FunctionEvent, FunctionEventAvg } from './event';

type Row = FunctionEvent | FunctionEventAvg;

const SORT_FIELDS = [
  'cpuTime',
  'cpuTimeTotal',
  'selfCpuTimeTotal',
  'cpuMemoryUsage',
  'selfCpuMemoryUsage',
  'cpuMemoryPeak',
  'count',
  'flops',
] as const;

/** The options of `table`. */
export interface TableOptions {
  /** The field to sort by, largest first. Without it the order is unchanged. */
  sortBy?: (typeof SORT_FIELDS)[number] | null;
  /** How many rows to show. The default is 100, and a negative number shows all. */
  rowLimit?: number;
  /** A line above the table. */
  header?: string | null;
  /** Count only calls that no other event encloses. */
  topLevelEventsOnly?: boolean;
  /** One unit for all times. Without it each time picks its own. */
  timeUnit?: 'us' | 'ms' | 's' | null;
  /** The widest that the Name column gets. The default is 55. */
  maxNameColumnWidth?: number;
  /** The widest that the Input Shapes column gets. The default is 80. */
  maxShapesColumnWidth?: number;
  /** The widest that the Source Location column gets. The default is 75. */
  maxSrcColumnWidth?: number;
}

/** @internal What a table says about the profile as a whole. */
export interface ProfileFacts {
  peakMemory: number | null;
  droppedEvents: number;
  clockResolution: number;
}

const DEFAULTS: Required<TableOptions> = {
  sortBy: null,
  rowLimit: 100,
  header: null,
  topLevelEventsOnly: false,
  timeUnit: null,
  maxNameColumnWidth: 55,
  maxShapesColumnWidth: 80,
  maxSrcColumnWidth: 75,
};

const MICROSECONDS = { us: 1, ms: 1e3, s: 1e6 };

function formatTime(us: number, fixedUnit: TableOptions['timeUnit']): string {
  const unit = fixedUnit ?? (us >= 1e6 ? 's' : us >= 1e3 ? 'ms' : 'us');
  return `${Math.max(0, us / MICROSECONDS[unit]).toFixed(3)}${unit}`;
}

function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.abs(bytes)) / 10));
  return power > 0 ? `${(bytes / 1024 ** power).toFixed(2)} ${'KMG'[power - 1]}B` : `${bytes} B`;
}

interface Column {
  title: string;
  /** One line, or several for a stack. */
  cell(row: Row): string | string[];
  maxWidth?: number;
}

function flopsColumns(rows: Row[]): Column[] {
  const least = rows.reduce((min, { flops }) => (flops > 0 ? Math.min(min, flops) : min), Infinity);
  if (least === Infinity) return [];
  const power = Math.max(0, Math.min(5, Math.floor(Math.log10(least) / 3)));
  const ratio = (a: number, b: number) => (a > 0 && b > 0 ? (a / b).toFixed(3) : '--');
  return [
    {
      title: `Total ${' KMGTP'[power].trim()}FLOPs`,
      cell: (row) => ratio(row.flops, 1000 ** power),
    },
    { title: 'GFLOP/s', cell: (row) => ratio(row.flops, row.cpuTimeTotal * 1000) },
  ];
}

function columnsFor(
  rows: Row[],
  total: number,
  withMemory: boolean,
  options: Required<TableOptions>,
): Column[] {
  const time = (us: number) => formatTime(us, options.timeUnit);
  const percent = (us: number) =>
    `${(total > 0 ? Math.max(0, (100 * us) / total) : 0).toFixed(2)}%`;
  const columns: Column[] = [
    { title: 'Name', cell: (row) => row.key ?? '', maxWidth: options.maxNameColumnWidth },
    { title: 'Self CPU %', cell: (row) => percent(row.selfCpuTimeTotal) },
    { title: 'Self CPU', cell: (row) => time(row.selfCpuTimeTotal) },
    { title: 'CPU total %', cell: (row) => (row.isAsync ? '--' : percent(row.cpuTimeTotal)) },
    { title: 'CPU total', cell: (row) => time(row.cpuTimeTotal) },
    { title: 'CPU time avg', cell: (row) => time(row.cpuTime) },
  ];
  if (withMemory) {
    columns.push(
      { title: 'CPU Mem', cell: (row) => formatBytes(row.cpuMemoryUsage) },
      { title: 'Self CPU Mem', cell: (row) => formatBytes(row.selfCpuMemoryUsage) },
    );
  }
  columns.push({ title: '# of Calls', cell: (row) => String(row.count) });
  if (rows.some((row) => row.inputShapes.length > 0)) {
    const cell = (row: Row) => JSON.stringify(row.inputShapes).replaceAll(',', ', ');
    columns.push({ title: 'Input Shapes', cell, maxWidth: options.maxShapesColumnWidth });
  }
  if (rows.some((row) => row.stack.length > 0)) {
    columns.push({
      title: 'Source Location',
      cell: (row) => row.stack,
      maxWidth: options.maxSrcColumnWidth,
    });
  }
  return [...columns, ...flopsColumns(rows)];
}

function layOut(columns: Column[], rows: Row[]): string[] {
  const cells = rows.map((row) =>
    columns.map(({ cell, maxWidth = Infinity }) => {
      const content = cell(row);
      return [content]
        .flat()
        .map(printable)
        .map((text) => {
          if (text.length <= maxWidth) return text;
          // The end of a frame has its file and line.
          return Array.isArray(content)
            ? `...${text.slice(3 - maxWidth)}`
            : `${text.slice(0, maxWidth - 3)}...`;
        });
    }),
  );
  const widths = columns.map(({ title }, i) =>
    cells
      .flatMap((row) => row[i])
      .reduce((most, text) => Math.max(most, text.length), Math.max(12, title.length)),
  );
  const line = (texts: string[]) =>
    texts
      .map((text, i) => text.padStart(widths[i]))
      .join('  ')
      .trimEnd();
  const rule = line(widths.map((width) => '-'.repeat(width)));
  const body = cells.flatMap((row) =>
    Array.from({ length: Math.max(...row.map((lines) => lines.length)) }, (_, k) =>
      line(row.map((lines) => lines[k] ?? '')),
    ),
  );
  return [rule, line(columns.map(({ title }) => title)), rule, ...body, rule];
}

function topLevelPart(row: Row): Row[] {
  if (!(row instanceof FunctionEventAvg)) return row.cpuParent === null ? [row] : [];
  const part = Object.assign(new FunctionEventAvg(), {
    inputShapes: row.inputShapes,
    stack: row.stack,
  });
  for (const event of row.members) if (event.cpuParent === null) part.add(event);
  return part.count > 0 ? [part] : [];
}

function footnotes(all: readonly Row[], facts: ProfileFacts): string[] {
  const notes = facts.peakMemory === null ? [] : [`Peak memory: ${formatBytes(facts.peakMemory)}`];
  const { clockResolution: step, droppedEvents } = facts;
  const ops = all.filter((row) => !row.isUserAnnotation && row.key !== '[memory]');
  // Node's clock is fine enough for any op; a browser's is not.
  if (step >= 2 && ops.some((row) => row.cpuTime < 2 * step)) {
    notes.push(
      `The clock is too coarse for some of these ops: it moves in steps of ${formatTime(step, null)}. Average many calls.`,
    );
  }
  if (droppedEvents > 0)
    notes.push(`Incomplete: ${droppedEvents} events past maxEvents were dropped.`);
  return notes;
}

function checkOptions(given: unknown): Required<TableOptions> {
  const options = readOptions('table', given, DEFAULTS);
  const { sortBy, timeUnit } = options;
  if (sortBy !== null && !SORT_FIELDS.includes(sortBy)) {
    throw invalid(
      `table: cannot sort by ${show(sortBy)}; the fields are ${SORT_FIELDS.join(', ')}`,
    );
  }
  if (timeUnit !== null && !Object.hasOwn(MICROSECONDS, timeUnit)) {
    throw invalid(`table: timeUnit must be 'us', 'ms' or 's', not ${show(timeUnit)}`);
  }
  if (!Number.isInteger(options.rowLimit))
    throw invalid(`table: rowLimit must be an integer, not ${show(options.rowLimit)}`);
  checkBoolean('table', 'topLevelEventsOnly', options.topLevelEventsOnly);
  for (const name of ['maxNameColumnWidth', 'maxShapesColumnWidth', 'maxSrcColumnWidth'] as const) {
    checkInteger('table', name, options[name], 4);
  }
  return options;
}

/** @internal */
export function formatTable(
  all: readonly Row[],
  facts: ProfileFacts | undefined,
  given: unknown,
): string {
  const options = checkOptions(given);
  if (all.length === 0) return '';
  const { sortBy, rowLimit, header } = options;
  const total = all.reduce((sum, row) => sum + row.selfCpuTimeTotal, 0);
  let rows = options.topLevelEventsOnly ? all.flatMap(topLevelPart) : [...all];
  if (sortBy !== null) rows.sort((a, b) => b[sortBy] - a[sortBy]);
  if (rowLimit >= 0) rows = rows.slice(0, rowLimit);
  const withMemory = facts
    ? facts.peakMemory !== null
    : all.some((row) => row.cpuMemoryUsage !== 0);
  const lines = layOut(columnsFor(rows, total, withMemory, options), rows);
  if (header !== null)
    lines.unshift('='.repeat(lines[0].length), ...String(header).split('\n').map(printable));
  lines.push(`Self CPU time total: ${formatTime(total, options.timeUnit)}`);
  return `${[...lines, ...(facts ? footnotes(all, facts) : [])].join('\n')}\n`;
}
