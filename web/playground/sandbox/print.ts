// The program's console.
import { send } from './protocol';

const MOST_MESSAGES = 2000;
const MOST_CHARACTERS = 20_000;
const MOST_ITEMS = 100;
const MOST_DEPTH = 4;
const LINE_WIDTH = 60;

function enclose(open: string, items: string[], total: number, close: string): string {
  const all = total > items.length ? [...items, `… ${total - items.length} more`] : items;
  const line = all.join(', ');
  const isShort = line.length <= LINE_WIDTH || all.every((item) => item.length < 12);
  if (isShort && !line.includes('\n')) return open + line + close;
  return `${open}\n${all.join(',\n').replace(/^/gm, '  ')}\n${close}`;
}

function inspect(value: unknown, depth = 0): string {
  if (typeof value === 'string') return depth > 0 ? JSON.stringify(value) : value;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return `[function ${value.name}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  const isList = [Array, Set, Map, Object.getPrototypeOf(Int8Array)].some(
    (type) => value instanceof type,
  );
  // Tensors, modules, errors and dates describe themselves.
  if (!isList && value.toString && value.toString !== Object.prototype.toString) return `${value}`;
  if (depth >= MOST_DEPTH) return '…';
  if (isList) {
    const items = [...(value as Iterable<unknown>)];
    const shown = items.slice(0, MOST_ITEMS).map((item) => inspect(item, depth + 1));
    return enclose(
      Array.isArray(value) ? '[' : `${value.constructor.name} [`,
      shown,
      items.length,
      ']',
    );
  }
  const entries = Object.entries(value);
  const shown = entries
    .slice(0, MOST_ITEMS)
    .map(([key, item]) => `${key}: ${inspect(item, depth + 1)}`);
  return enclose('{', shown, entries.length, '}');
}

let messages = 0;

function print(isProblem: boolean, ...values: unknown[]): void {
  messages++;
  if (messages <= MOST_MESSAGES) {
    const whole = values.map((value) => inspect(value)).join(' ');
    const text = whole.length > MOST_CHARACTERS ? `${whole.slice(0, MOST_CHARACTERS)}…` : whole;
    send({ kind: 'text', text, isProblem });
  } else if (messages === MOST_MESSAGES + 1) {
    send({
      kind: 'text',
      text: `Only the first ${MOST_MESSAGES} messages are shown.`,
      isProblem: true,
    });
  }
}

export function captureConsole(): void {
  for (const name of ['log', 'info', 'debug', 'dir', 'table', 'warn', 'error'] as const) {
    console[name] = print.bind(null, name === 'warn' || name === 'error');
  }
}
