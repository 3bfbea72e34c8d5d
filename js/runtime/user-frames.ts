import { withErrorSetting } from './frames';

const MOST_FRAMES = 48;

// Once a source map library has been by, the core's frames show only in their file's name.
const NOT_THE_USERS = /(^|\()node:|wasm:\/\/|wasm-function|\.wasm:/;

/** An error whose innermost frame is a named function of the library. */
export const errorHere = (): Error => withErrorSetting('stackTraceLimit', MOST_FRAMES, Error);

/** The calling frames outside the library, innermost first. In a bundle with it, its own stay too. */
export function userFrames(): string[] {
  // A program's prepareStackTrace may return anything.
  const frames = String(errorHere().stack)
    .split('\n')
    .map((line) => line.trim().replace(/^at /, ''))
    .filter((frame) => /:\d+\)?$/.test(frame) && !NOT_THE_USERS.test(frame));
  // Only after a function's name is it clear where the path starts, since paths may hold ( and @.
  const library = frames[0]?.replace(/^.*?[(@]|(:\d+)+\)?$/g, '');
  // Unless it has been bundled, the library is all the files in its folder.
  const place = library?.match(/.*[\\/]dist[\\/](node|browser)[\\/]/)?.[0] ?? `${library}:`;
  const outside = frames.filter((frame) => !frame.includes(place));
  return outside.length > 0 ? outside : frames;
}
