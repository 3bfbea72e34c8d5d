// @ts-check
// Sentence embeddings from all-MiniLM-L6-v2, straight from its ONNX file.
import { Tokenizer } from '@huggingface/tokenizers';
import * as rl from 'rushlight';
import * as onnx from 'rushlight/onnx';
import { modelFile, modelJson } from './hub.mjs';

export const MINILM = 'Xenova/all-MiniLM-L6-v2';
const MOST_TOKENS = 256;

/** @param {string} [folder] Holds the repository's files, in place of a download. */
export async function loadTokenizer(folder) {
  const tokenizer = new Tokenizer(await modelJson(MINILM, 'tokenizer.json', folder), {});
  /** @param {string[]} texts */
  return (texts) => {
    /** @type {number[][]} */
    const rows = texts.map((text) => tokenizer.encode(text).ids.slice(0, MOST_TOKENS));
    const length = Math.max(...rows.map((row) => row.length));
    const padded = rows.map((row) => [...row, ...Array(length - row.length).fill(0)]);
    const ids = rl.tensor(padded, { dtype: 'int64' });
    return {
      input_ids: ids,
      attention_mask: ids.ne(0).to('int64'),
      token_type_ids: rl.zerosLike(ids),
    };
  };
}

/** @param {string} [folder] */
export async function loadEmbedder(folder) {
  const tokenize = await loadTokenizer(folder);
  // A few lines say too little about 30,000 words, so their embeddings stay as they are.
  const model = await onnx.load(await modelFile(MINILM, 'onnx/model.onnx', folder), {
    freeze: /^embeddings\./,
  });
  /**
   * A unit vector for each text: the mean over its tokens.
   * @param {string[]} texts
   */
  const embed = (texts) =>
    rl.scope(() => {
      const inputs = tokenize(texts);
      const tokens = model.forward(inputs).last_hidden_state;
      return rl.nn.functional.normalize(tokens.mul(inputs.attention_mask.unsqueeze(2)).sum(1));
    });
  return { model, embed };
}
