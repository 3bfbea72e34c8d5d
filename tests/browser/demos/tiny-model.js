// A sentence model in miniature, with MiniLM's inputs, and lines that it gets wrong until it is tuned.
const rl = require('rushlight');
const { build } = require('../../onnx/build');

const FILLERS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];
const WORDS = ['[PAD]', '[UNK]', 'cat', 'dog', ...FILLERS];

// Only the first two columns tell a cat from a dog. The third is noise that drowns them. Its sign goes
// with the label in the lines that are learned, on the whole, and against it in those held out.
const NOISE = [1, -1, 1, -1, 1, -1, 1, 1];
const VECTORS = [
  [0, 0, 0],
  [0, 0, 0],
  [1, 0, 0],
  [0, 1, 0],
  ...NOISE.map((sign) => [0, 0, 2 * sign]),
];

const LINES = FILLERS.flatMap((filler, i) => [
  `cat ${filler},cats`,
  `dog ${NOISE[i] > 0 ? 'b' : 'a'}${' ?'.repeat(i)},dogs`,
]).join('\n');

const model = () =>
  build({
    inputs: ['input_ids', 'attention_mask', 'token_type_ids'].map(
      (name) => `${name} int64 batch length`,
    ),
    nodes: ['words = Gather embeddings.words input_ids', 'last_hidden_state = MatMul words mix'],
    outputs: ['last_hidden_state'],
    // Small weights, so that steps of the page's size move them far.
    weights: { 'embeddings.words': rl.tensor(VECTORS), mix: rl.eye(3).mul(2e-3) },
  });

const tokenizer = () =>
  JSON.stringify({
    added_tokens: [],
    normalizer: null,
    pre_tokenizer: { type: 'BertPreTokenizer' },
    post_processor: null,
    decoder: null,
    model: {
      type: 'WordPiece',
      unk_token: '[UNK]',
      continuing_subword_prefix: '##',
      vocab: Object.fromEntries(WORDS.map((word, id) => [word, id])),
    },
  });

module.exports = { LINES, model, tokenizer };
