// A sentence model and its fine-tuning: all that the page asks of the library.
import { Tokenizer } from '@huggingface/tokenizers';
import * as rl from 'rushlight';
import * as onnx from 'rushlight/onnx';
import type { Lesson, Line } from './lines';
import type { ModelFiles } from './model-files';

const F = rl.nn.functional;

const MOST_TOKENS = 128;
const BATCH_SIZE = 16;
// Cosines lie close together, so they are spread out before a softmax.
const SHARPNESS = 8;

/** What the model makes of each line: its guess, and its place on a map. */
export type Survey = { guess: number; x: number; y: number }[];

export type Learner = Awaited<ReturnType<typeof loadLearner>>;

async function readTokenizer(file: Blob): Promise<Tokenizer> {
  try {
    return new Tokenizer(JSON.parse(await file.text()), {});
  } catch (cause) {
    throw new Error('The JSON file is not a tokenizer. Choose the model’s tokenizer.json.', {
      cause,
    });
  }
}

/** Lets messages in between two batches. */
const breathe = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(null);
  });

/** The first two principal components of each row. */
function project(vectors: rl.Tensor): number[][] {
  const centred = vectors.sub(vectors.mean(0));
  const { Vh } = rl.linalg.svd(centred, { fullMatrices: false });
  return centred.matmul(Vh.index(':2').t()).tolist<number[][]>();
}

export async function loadLearner(files: ModelFiles) {
  const tokenizer = await readTokenizer(files.tokenizer);
  // #region teach
  // A few lines say little about 30,000 words, so their table stays as it is.
  const model = await onnx.load(files.model, { freeze: /^embeddings\./ });
  // #endregion
  if (!model.inputs.some(({ name }) => name === 'input_ids')) {
    throw new Error('That model does not read text: it has no input named input_ids.');
  }
  const published = model.parameters().map((parameter) => parameter.detach().clone());
  if (published.length === 0) throw new Error('That model has no weights that can be tuned.');

  function tokenize(texts: string[]) {
    const rows = texts.map((text) => tokenizer.encode(text).ids.slice(0, MOST_TOKENS));
    const length = Math.max(...rows.map((row) => row.length));
    const pad = (row: number[]) => [...row, ...Array(length - row.length).fill(0)];
    const [ids, mask] = [rows, rows.map((row) => row.map(() => 1))].map((values) =>
      rl.tensor(values.map(pad), { dtype: 'int64' }),
    );
    const known: Record<string, rl.Tensor> = {
      input_ids: ids,
      attention_mask: mask,
      token_type_ids: rl.zerosLike(ids),
    };
    return {
      mask,
      inputs: Object.fromEntries(model.inputs.map(({ name }) => [name, known[name]])),
    };
  }

  // #region teach
  function embed(texts: string[]) {
    const { inputs, mask } = tokenize(texts);
    const [tokens] = Object.values(model.forward(inputs));
    return F.normalize(tokens.mul(mask.unsqueeze(2)).sum(1));
  }
  // #endregion

  const embedQuietly = (texts: string[]) => rl.scope(() => rl.noGrad(() => embed(texts)));
  // A model and a tokenizer that do not belong together should fail now.
  embedQuietly(['a trial line', 'another']);

  /** The middle of each label's lines. A line gets the label whose middle is nearest. */
  let centres: rl.Tensor;

  return {
    weights: published.reduce((sum, weight) => sum + weight.numel(), 0),
    export: () => model.export(),

    forgetLessons() {
      rl.noGrad(() => model.parameters().map((parameter, i) => parameter.copy_(published[i])));
    },

    async survey({ labels, lines }: Lesson, signal?: AbortSignal): Promise<Survey> {
      const parts: rl.Tensor[] = [];
      for (let i = 0; i < lines.length; i += BATCH_SIZE) {
        parts.push(embedQuietly(lines.slice(i, i + BATCH_SIZE).map(({ text }) => text)));
        await breathe();
        signal?.throwIfAborted();
      }
      const vectors = rl.cat(parts);
      const members = labels.map((_, label) =>
        lines.map((line) => Number(line.label === label && !line.isHeldOut)),
      );
      centres = F.normalize(rl.tensor(members).to(vectors.dtype).matmul(vectors));
      const guesses = vectors.matmul(centres.t()).argmax(1).tolist<number[]>();
      return project(vectors).map(([x, y], i) => ({ guess: guesses[i], x, y }));
    },

    /** Takes `steps` steps from the last survey's centres, and yields the loss of each. */
    async *tune(lines: Line[], steps: number): AsyncGenerator<number> {
      rl.manualSeed(0);
      const loader = new rl.data.DataLoader(lines, {
        batchSize: BATCH_SIZE,
        shuffle: true,
        collateFn: (batch: Line[]) => batch,
      });
      // #region teach
      // Each label's lines are drawn towards what sets them apart from the rest.
      const targets = F.normalize(centres.sub(centres.mean(0)));
      const weights = model.requiresGrad_(true).parameters();
      const adam = new rl.optim.AdamW(weights, { lr: 1e-4 });

      function learn(batch: Line[]) {
        const scores = embed(batch.map(({ text }) => text)).matmul(targets.t());
        const labels = rl.tensor(batch.map(({ label }) => BigInt(label)));
        const loss = F.crossEntropy(scores.mul(SHARPNESS), labels);
        loss.backward();
        adam.step();
        adam.zeroGrad();
        return loss.item();
      }
      // #endregion
      for (let taken = 0; ; ) {
        for await (const batch of loader) {
          yield rl.scope(() => learn(batch));
          if (++taken === steps) return;
          await breathe();
        }
      }
    },

    /** How likely each label is, by the last survey. */
    classify: (text: string): number[] =>
      rl.scope(() =>
        embedQuietly([text])
          .matmul(centres.t())
          .mul(SHARPNESS)
          .softmax(1)
          .flatten()
          .tolist<number[]>(),
      ),
  };
}

/** Four passes over the lines, but enough steps for a few lines and not too many for thousands. */
export const stepsFor = (lines: number): number =>
  Math.min(Math.max(4 * Math.ceil(lines / BATCH_SIZE), 16), 250);
