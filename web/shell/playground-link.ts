// A link carries its program in the fragment, which browsers never send to a server.
import lz from 'lz-string';

const PREFIX = '#code=';

export const playgroundLink = (code: string): string =>
  new URL(`playground.html${PREFIX}${lz.compressToEncodedURIComponent(code)}`, location.href).href;

export const isCodeFragment = (fragment: string): boolean => fragment.startsWith(PREFIX);

/** Null if the fragment was cut short or changed. */
export function codeOf(fragment: string): string | null {
  try {
    return (
      lz.decompressFromEncodedURIComponent(decodeURIComponent(fragment.slice(PREFIX.length))) ||
      null
    );
  } catch {
    return null;
  }
}
