// The build injects these into the Node bundle in place of the globals, which jsdom hides.
const codecs: Pick<typeof globalThis, 'TextDecoder' | 'TextEncoder'> =
  typeof globalThis.TextDecoder === 'function' && typeof globalThis.TextEncoder === 'function'
    ? globalThis
    : require('node:util');

export const { TextDecoder, TextEncoder } = codecs;
