/** It copies the bytes, since browsers refuse to decode a view of shared memory. */
export const decodeText = (bytes: Uint8Array): string =>
  new TextDecoder('utf-8', { ignoreBOM: true }).decode(new Uint8Array(bytes));
