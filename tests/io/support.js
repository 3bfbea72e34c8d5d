const fs = require('node:fs');
const path = require('node:path');
const rl = require('rushlight');

const fixturePath = (name) => path.join(__dirname, '../fixtures/io', name);
const fixture = (name) => fs.readFileSync(fixturePath(name));

/** Replaces each tensor with its dtype, shape and values. */
function plain(value) {
  if (value instanceof rl.Tensor) {
    return { dtype: value.dtype, shape: value.shape, values: Array.from(value.toTypedArray()) };
  }
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  return new Map(Object.entries(value).map(([key, item]) => [key, plain(item)]));
}

/** An object of tensors in the form of fixtures/io/torch/expected.json. */
const numbers = (tensors) =>
  Object.fromEntries(
    Object.entries(tensors).map(([key, tensor]) => {
      const { dtype, shape, values } = plain(tensor);
      return [key, { dtype, shape, values: values.map(Number) }];
    }),
  );

function headerOf(bytes) {
  const file = Buffer.from(bytes);
  return JSON.parse(file.subarray(8, 8 + file.readUInt32LE(0)));
}

function safetensorsFile(header, dataBytes) {
  const json = Buffer.from(JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeUInt32LE(json.length);
  return Buffer.concat([length, json, Buffer.alloc(dataBytes)]);
}

/** A stream that gives `step` bytes at a time. */
function trickle(bytes, step) {
  let at = 0;
  return new ReadableStream({
    pull(controller) {
      if (at >= bytes.length) return controller.close();
      controller.enqueue(bytes.subarray(at, at + step));
      at += step;
    },
  });
}

module.exports = { fixture, fixturePath, headerOf, numbers, plain, safetensorsFile, trickle };
