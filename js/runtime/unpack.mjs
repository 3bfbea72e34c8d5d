// Shared by the browser bundle and the build. lzma1's entry would bring its encoder along, which is
// 11 kB gzipped, so the decoder is imported by path and the version is pinned.
import { Decoder } from '../../node_modules/lzma1/lib/decoder.js';
import { InputBuffer, OutputBuffer } from '../../node_modules/lzma1/lib/streams.js';

const SIZE_FIELD = 5;

export function unpack(stream, size) {
  // Decoding stops at the size that the header states.
  new DataView(stream.buffer, stream.byteOffset).setBigUint64(SIZE_FIELD, BigInt(size), true);
  const [input, output] = [new InputBuffer(stream), new OutputBuffer(size)];
  new Decoder().decompress(input, output);
  return { bytes: output.toArray(), used: input.pos };
}
