// Stack frames name compiled code. Its source map leads back to the lines that the page shows.
import { originalPositionFor, TraceMap } from '@jridgewell/trace-mapping';

export interface Place {
  file: string;
  line: number;
}

const FRAME = /(\w+:\/\/\S+):(\d+):(\d+)/;

async function fetchMap(script: string): Promise<TraceMap> {
  const code = await (await fetch(script)).text();
  const [, address = ''] = /^\/\/# sourceMappingURL=(\S+)/m.exec(code) ?? [];
  return new TraceMap(await (await fetch(new URL(address, script))).json());
}

/** Where the innermost frame of `stack` was written. Null if its map cannot be had. */
export async function locate(stack: string): Promise<Place | null> {
  const [, script, line, column] = FRAME.exec(stack) ?? [];
  const map = script && (await fetchMap(script).catch(() => null));
  if (!map) return null;
  const found = originalPositionFor(map, { line: Number(line), column: Number(column) - 1 });
  return found.source === null
    ? null
    : { file: found.source.replace(/.*\//, ''), line: found.line };
}
