// The WebAssembly frames in an engine's stack trace.
import { Cursor, sourceOf } from './wasm-format';

/** A function that was running. */
export interface Frame {
  /** The name of the C function. */
  name: string;
  /** `'main'` for the calling thread, or such as `'worker 1'`. */
  thread: string;
  /** The function's index in the module. */
  functionIndex: number;
  /** The position in the module's file, or 0 if it is not known. */
  moduleOffset: number;
  /** The source file, with the core that `make debug` builds. */
  file?: string;
  /** The line in that file. */
  line?: number;
}

/** @internal Sets a property of Error while `fn` runs. */
export function withErrorSetting<T>(name: string, value: unknown, fn: () => T): T {
  const before = Reflect.get(Error, name);
  Reflect.set(Error, name, value);
  try {
    return fn();
  } finally {
    if (before === undefined) Reflect.deleteProperty(Error, name);
    else Reflect.set(Error, name, before);
  }
}

/** @internal V8 formats a trace at its first use, and source-map tools drop function indices. */
export const engineTrace = (error: unknown): string =>
  withErrorSetting(
    'prepareStackTrace',
    (_: unknown, sites: unknown[]) => [error, ...sites].join('\n    at '),
    () => String((error as Error | null)?.stack),
  );

// "at name (url:wasm-function[18]:0x5a2)" in V8, and "name@url:wasm-function[18]:0x5a2" in Firefox.
// JavaScriptCore has no offset, and a name where it knows one: "<?>.wasm-function[name]@[wasm code]".
const FRAME =
  /^(?:\s*at )?(?:(?:\S*\.wasm\.)?\$?(\S+?)(?: \(|@))?.*wasm-function\[([^\]\s]+)\](?::(0x\w+))?/gm;

const FUNCTION_NAMES = 1;

/** The index of each function, by its name in the module's name section. */
function functionIndices(module: WebAssembly.Module): Map<string, number> {
  const [section = new ArrayBuffer(0)] = WebAssembly.Module.customSections(module, 'name');
  for (const names = new Cursor(sourceOf(new Uint8Array(section))); names.remaining > 0; ) {
    const [kind, body] = [names.byte(), names.sized()];
    if (kind !== FUNCTION_NAMES) continue;
    const pairs = body.list(() => [body.number(), body.text(body.remaining)] as const);
    return new Map(pairs.map(([index, name]) => [name, index]));
  }
  return new Map();
}

/** The table that scripts/add-line-table.mjs appends: rows of offset, index in `files`, and line. */
interface LineTable {
  files: string[];
  rows: [offset: number, file: number, line: number][];
}

/** @internal Youngest first. */
export function parseFrames(trace: string, thread: string, module: WebAssembly.Module): Frame[] {
  const [section] = WebAssembly.Module.customSections(module, 'rushlight.lines');
  const table: LineTable | undefined = section && JSON.parse(new TextDecoder().decode(section));
  let indices: Map<string, number> | undefined;
  return Array.from(trace.matchAll(FRAME), ([, before, inBrackets, offset]) => {
    const isIndex = /^\d+$/.test(inBrackets);
    if (!isIndex) indices ??= functionIndices(module);
    const name = isIndex ? before : inBrackets;
    const frame = {
      name: name?.replace(/\.\d+$/, '') ?? `wasm-function[${inBrackets}]`,
      thread,
      functionIndex: isIndex ? Number(inBrackets) : (indices?.get(inBrackets) ?? 0),
      moduleOffset: Number(offset ?? 0),
    };
    const row = table?.rows.findLast(([start]) => start <= frame.moduleOffset);
    return row?.[2] ? { ...frame, file: table?.files[row[1]], line: row[2] } : frame;
  });
}
