// @ts-check
// SmolLM2 with its weights, its tokenizer and its format for conversations.
import { Template } from '@huggingface/jinja';
import { Tokenizer } from '@huggingface/tokenizers';
import * as rl from 'rushlight';
import { Llama } from '../models/llama.mjs';
import { modelFile, modelJson } from './hub.mjs';

export const SMOLLM = 'HuggingFaceTB/SmolLM2-135M-Instruct';

/** @typedef {{role: string, content: string}} Message */

/**
 * `bits` is 32, 16 (the file's bfloat16), 8 or 4. `weights` is a file to read in place of the
 * published one, and may be quantised already.
 * @param {{bits?: number, folder?: string, weights?: string}} [options]
 */
export async function loadModel({ bits = 16, folder, weights } = {}) {
  if (![32, 16, 8, 4].includes(bits)) throw new Error('--bits must be 32, 16, 8 or 4');
  const config = await modelJson(SMOLLM, 'config.json', folder);
  const path = weights ?? (await modelFile(SMOLLM, 'model.safetensors', folder));
  const model = Llama.fromState(await rl.load(path, { widen: bits === 32 }), config);
  return bits === 8 || bits === 4 ? rl.quantization.quantize_(model, { bits }) : model;
}

/** @param {string} [folder] */
export async function loadTokenizer(folder) {
  const config = await modelJson(SMOLLM, 'tokenizer_config.json', folder);
  const tokenizer = new Tokenizer(await modelJson(SMOLLM, 'tokenizer.json', folder), config);
  const template = new Template(config.chat_template);
  /** @type {(text: string) => number[]} */
  const encode = (text) => tokenizer.encode(text).ids;
  return {
    encode,
    /** @type {(ids: number[]) => string} */
    decode: (ids) => (ids.length ? tokenizer.decode(ids) : ''),
    /** @type {(messages: Message[]) => number[]} The tokens that the assistant's answer follows. */
    encodeChat: (messages) => encode(template.render({ messages, add_generation_prompt: true })),
  };
}
