const { mkdirSync, readFileSync, writeFileSync } = require('node:fs');
const { dirname, join } = require('node:path');
const { gunzipSync } = require('node:zlib');
const { outputOf, ROOT, temporaryFolder } = require('../training/run-node');

const folder = temporaryFolder();
const NAMES = ['t10k-images-idx3-ubyte', 't10k-labels-idx1-ubyte'];
const dotted = (name) => name.replace('-idx', '.idx');

// Each gives the path and the bytes under which a downloaded file ends up.
const LAYOUTS = {
  dotted: (name, gzipped) => [dotted(name), gunzipSync(gzipped)],
  inFolders: (name, gzipped) => [join(name, dotted(name)), gunzipSync(gzipped)],
  unzippedByBrowser: (name, gzipped) => [`${name}.gz`, gunzipSync(gzipped)],
  renamed: (name, gzipped) => [name, gzipped],
  cutGzip: (name, gzipped) => [`${name}.gz`, gzipped.subarray(0, -20)],
  cutPlain: (name, gzipped) => [name, gunzipSync(gzipped).subarray(0, -20)],
};

test('the files are found as archivers and browsers leave them, and cut ones are refused', async () => {
  for (const [layout, place] of Object.entries(LAYOUTS)) {
    for (const name of NAMES) {
      const gzipped = readFileSync(join(ROOT, 'examples/fashion-mnist/sample', `${name}.gz`));
      const [path, bytes] = place(name, gzipped);
      mkdirSync(dirname(join(folder, layout, path)), { recursive: true });
      writeFileSync(join(folder, layout, path), bytes);
    }
  }
  const program = `
    import { loadFashionMnist } from './examples/fashion-mnist/dataset.mjs';
    for (const folder of process.argv.slice(1)) {
      console.log(await loadFashionMnist(folder, 't10k').then(
        ({ tensors }) => tensors[1].tolist().slice(0, 5).join(), (error) => error.message));
    }`;
  const folders = Object.keys(LAYOUTS).map((layout) => join(folder, layout));
  const output = await outputOf('--input-type=module', '-e', program, ...folders);
  expect(output.trim().split('\n')).toEqual([
    // The first labels of the published test set.
    ...Array(4).fill('9,2,1,1,6'),
    expect.stringMatching(/ubyte\.gz: the gzip data is damaged or cut short/),
    expect.stringMatching(/needs 784000 bytes, but there are 783980/),
  ]);
});
