const MOST_FRAMES = 48;

const fileOf = (frame: string): string => frame.replace(/^.*?[(@]|(:\d+)+\)?$/g, '');

/** The calling frames outside the library, innermost first. In a bundle with it, its own stay too. */
export function userFrames(): string[] {
  const { stackTraceLimit } = Error;
  Reflect.set(Error, 'stackTraceLimit', MOST_FRAMES);
  const { stack = '' } = new Error();
  Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  const frames = stack
    .split('\n')
    .map((line) => line.trim().replace(/^at /, ''))
    .filter(
      (frame) => /:\d+\)?$/.test(frame) && !/(^|\()node:|wasm:\/\/|wasm-function/.test(frame),
    );
  const library = fileOf(frames[0] ?? '');
  const outside = frames.filter((frame) => fileOf(frame) !== library);
  return outside.length > 0 ? outside : frames;
}
