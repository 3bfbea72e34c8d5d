// Classifies photos with ResNet-18.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import * as rl from 'rushlight';
import { loadResNet, readPhoto } from './load.mjs';

const USAGE = 'usage: node classify.mjs [PHOTO...] [--model FOLDER]';
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

async function main() {
  const { values: options, positionals: photos } = parseArgs({
    allowPositionals: true,
    options: { model: { type: 'string' }, help: { type: 'boolean', short: 'h' } },
  });
  if (options.help) return console.log(USAGE);

  await rl.init({ wideVectors: true });
  const model = await loadResNet(options.model);
  const labels = readFileSync(beside('imagenet-labels.txt'), 'utf8').split(/\r?\n/);

  for (const photo of photos.length ? photos : [beside('cat.jpg')]) {
    const image = await readPhoto(photo);
    const start = performance.now();
    const { values, indices } = rl.noGrad(() => model.forward(image).view(-1).softmax(0).topk(5));
    console.log(`${photo} (${Math.round(performance.now() - start)} ms)`);
    const chances = values.tolist();
    for (const [rank, label] of indices.tolist().entries()) {
      console.log(`${(100 * chances[rank]).toFixed(1).padStart(6)}%  ${labels[label]}`);
    }
  }
}

main().catch((error) => {
  console.error(`${error.message}\n${USAGE}`);
  process.exitCode = 1;
});
