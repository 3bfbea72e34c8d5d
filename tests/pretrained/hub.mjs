// The examples' downloader, against a hub and a file server of the test's own.
import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import * as rl from 'rushlight';

const WEIGHTS = Buffer.from(rl.io.encode({ w: rl.arange(5000) }));
const CONFIG = Buffer.from(JSON.stringify({ sizes: rl.arange(5000).tolist() }));
const GZIPPED = { 'content-encoding': 'gzip' };

const requests = [];
let answer;

async function listen(name, respond) {
  const server = createServer((request, response) => {
    requests.push([name, request.url, request.headers.authorization]);
    const [status, headers, body] = respond();
    response.writeHead(status, { connection: 'close', ...headers }).end(body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  server.unref();
  return `http://127.0.0.1:${server.address().port}`;
}

const hub = await listen('hub', () => answer);
const files = await listen('files', () => [200, {}, WEIGHTS]);
const cache = mkdtempSync(join(tmpdir(), 'rushlight-hub-'));
after(() => rmSync(cache, { recursive: true }));
Object.assign(process.env, { HF_ENDPOINT: `${hub}/`, HF_TOKEN: 'made-up', XDG_CACHE_HOME: cache });
const { modelFile } = await import('../../examples/pretrained/hub.mjs');

const cut = (bytes) => gzipSync(bytes).subarray(0, 3000);

for (const [what, name, headers, body] of [
  ['a page', 'model.safetensors', { 'content-type': 'text/html' }, 'Sign in'],
  ['an unlabelled page', 'model.onnx', {}, '<!DOCTYPE html><title>Sign in</title>'],
  ['a cut gzip stream', 'model.safetensors', GZIPPED, cut(WEIGHTS)],
  ['a cut gzip stream', 'config.json', GZIPPED, cut(CONFIG)],
  ['a cut gzip stream', 'model.onnx', GZIPPED, cut(WEIGHTS)],
]) {
  test(`${what} is not cached as ${name}`, async () => {
    answer = [200, headers, body];
    await assert.rejects(modelFile('bad', name), /cannot download/);
    assert.deepEqual(readdirSync(join(cache, 'rushlight/models/bad')), []);
  });
}

test('a whole gzip stream is kept', async () => {
  answer = [200, GZIPPED, gzipSync(CONFIG)];
  assert.deepEqual(readFileSync(await modelFile('good', 'config.json')), CONFIG);
});

test('the token goes to the hub alone, whose address may end in a slash', async () => {
  requests.length = 0;
  answer = [302, { location: `${files}/blob` }];
  assert.deepEqual(readFileSync(await modelFile('good', 'model.safetensors')), WEIGHTS);
  assert.deepEqual(requests, [
    ['hub', '/good/resolve/main/model.safetensors', 'Bearer made-up'],
    ['files', '/blob', undefined],
  ]);
});
