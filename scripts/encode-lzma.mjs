import lzma from 'lzma-purejs';

const HEADER_BYTES = 5;

/** Compresses `bytes` to the raw stream that js/runtime/lzma.ts decodes. */
export function encodeLzma(bytes) {
  let position = 0;
  const input = {
    read(buffer, offset, length) {
      const part = bytes.subarray(position, position + length);
      buffer.set(part, offset);
      position += part.length;
      return part.length;
    },
  };
  const output = [];
  const settings = { d: 21, fb: 128, lc: 3, lp: 0, pb: 0 };
  lzma.Util.compress(input, { writeByte: (byte) => output.push(byte), flush() {} }, settings);
  return Buffer.from(output.slice(HEADER_BYTES));
}
