import type { info } from 'rushlight';

export interface Picture {
  kind: 'picture';
  /** A later figure with the same id replaces this one. */
  id: string;
  title: string;
  note: string;
  image: ImageData;
}

export interface Curve {
  name: string;
  x: number[];
  y: number[];
  dots: boolean;
}

export interface Chart {
  kind: 'chart';
  id: string;
  title: string;
  log: boolean;
  curves: Curve[];
}

/** What a running program tells the page. */
export type Output =
  | Picture
  | Chart
  | { kind: 'started'; runtime: ReturnType<typeof info> }
  | { kind: 'text'; text: string; isProblem: boolean }
  | { kind: 'error'; text: string; line?: number }
  | { kind: 'finished'; seconds: number };

export const send = (output: Output): void => postMessage(output);
