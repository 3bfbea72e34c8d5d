const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const rl = require('rushlight');

const fixturePath = (name) => path.join(__dirname, '../fixtures/io', name);
const fixture = (name) => fs.readFileSync(fixturePath(name));

/** A folder that is removed after the file's tests. */
function temporaryFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'rushlight-io-'));
  afterAll(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

/** Replaces each tensor with its dtype, shape and values. */
function plain(value) {
  if (value instanceof rl.Tensor) {
    return { dtype: value.dtype, shape: value.shape, values: Array.from(value.toTypedArray()) };
  }
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  return new Map(Object.entries(value).map(([key, item]) => [key, plain(item)]));
}

function safetensorsFile(header, dataBytes) {
  const json = Buffer.from(JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeUInt32LE(json.length);
  return Buffer.concat([length, json, Buffer.alloc(dataBytes)]);
}

/** A Blob whose stream gives `step` bytes at a time. */
const trickle = (bytes, step) =>
  Object.assign(new Blob([bytes]), {
    stream: () =>
      new ReadableStream({
        start(controller) {
          for (let at = 0; at < bytes.length; at += step) {
            controller.enqueue(bytes.subarray(at, at + step));
          }
          controller.close();
        },
      }),
  });

module.exports = { fixture, fixturePath, plain, safetensorsFile, temporaryFolder, trickle };
