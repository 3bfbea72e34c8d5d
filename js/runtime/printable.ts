// Controls, line separators, and the marks that reorder text.
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Escapes what would break a line or reach a terminal as a command. The escapes are JSON's. */
export const printable = (text: string): string =>
  text.replace(UNSAFE, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
