// IDX, the file format of MNIST: two zero bytes, a type, a rank, big-endian sizes, then the values.

const UNSIGNED_BYTES = 0x08;

/** The `{shape, values}` of an IDX file of unsigned bytes. `values` is a view on `bytes`. */
export function parseIdx(bytes) {
  if (bytes.length < 4 || bytes[0] !== 0 || bytes[1] !== 0) throw new Error('not an IDX file');
  if (bytes[2] !== UNSIGNED_BYTES) throw new Error(`IDX type ${bytes[2]} is not unsigned bytes`);
  const start = 4 + 4 * bytes[3];
  if (bytes.length < start) throw new Error('the IDX header is cut short');
  const header = new DataView(bytes.buffer, bytes.byteOffset, start);
  const shape = Array.from({ length: bytes[3] }, (_, dim) => header.getUint32(4 + 4 * dim));
  const values = bytes.subarray(start);
  const count = shape.reduce((product, size) => product * size, 1);
  if (values.length !== count) {
    throw new Error(`shape [${shape}] needs ${count} bytes, but there are ${values.length}`);
  }
  return { shape, values };
}

/** The same for a file that may be gzipped. */
export async function readIdx(bytes) {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return parseIdx(bytes);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  const buffer = await new Response(stream).arrayBuffer().catch((cause) => {
    throw new Error('the gzip data is damaged or cut short', { cause });
  });
  return parseIdx(new Uint8Array(buffer));
}
