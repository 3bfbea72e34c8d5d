// The two models with their weights, and what turns photos and text into their inputs.
import { Tokenizer } from '@huggingface/tokenizers';
import * as rl from 'rushlight';
import sharp from 'sharp';
import { GPT2 } from '../models/gpt2.mjs';
import { ResNet18 } from '../models/resnet.mjs';
import { modelFile, modelJson } from './hub.mjs';

const RESNET = 'timm/resnet18.a1_in1k';
const GPT = 'distilbert/distilgpt2';

// A model copies its weights in, so the file's tensors can go at once.
async function withWeights(repository, folder, use) {
  const tensors = await rl.load(await modelFile(repository, 'model.safetensors', folder));
  use(tensors);
  for (const tensor of Object.values(tensors)) tensor.dispose();
}

export async function loadResNet(folder) {
  const model = rl.scope(() => new ResNet18());
  await withWeights(RESNET, folder, (tensors) => model.loadStateDict(tensors));
  return model.eval();
}

export async function loadGPT2(folder) {
  const config = await modelJson(GPT, 'config.json', folder);
  const tokenizer = new Tokenizer(await modelJson(GPT, 'tokenizer.json', folder), {
    clean_up_tokenization_spaces: false,
  });
  const model = rl.scope(() => new GPT2(config));
  await withWeights(GPT, folder, (tensors) => model.loadPretrained(tensors));
  return { model: model.eval(), tokenizer };
}

/** From 224 x 224 RGB bytes to a batch of one, with ImageNet's mean and deviation. */
export const normalize = (pixels) =>
  rl.scope(() =>
    rl
      .tensor(pixels, { shape: [1, 224, 224, 3] })
      .div(255)
      .sub(rl.tensor([0.485, 0.456, 0.406]))
      .div(rl.tensor([0.229, 0.224, 0.225]))
      .permute(0, 3, 1, 2),
  );

/** As timm does for this model: the shorter side to 235 pixels, and then the central 224. */
export async function readPhoto(path) {
  const pixels = await sharp(path, { autoOrient: true })
    .resize(235, 235, { kernel: 'cubic' })
    .extract({ left: 6, top: 6, width: 224, height: 224 })
    .flatten({ background: 'white' })
    .toColourspace('srgb')
    .raw()
    .toBuffer();
  return normalize(pixels);
}
