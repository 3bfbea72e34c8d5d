import * as rl from 'rushlight';
import { MEL_BANDS } from './features.mjs';

const { nn } = rl;
const F = nn.functional;

// The classes are the ten digits and then the blank, which also starts the predictor.
const BLANK = 10;
const WIDTH = 96;
const FRAMES_PER_STEP = 4;
const MOST_DIGITS_PER_STEP = 2;

const block = (inputs, { stride = 1, dilation = 1 } = {}) => [
  new nn.Conv1d(inputs, WIDTH, 5, { stride, dilation, padding: 2 * dilation }),
  new nn.BatchNorm1d(WIDTH),
  new nn.ReLU(),
];

export class Transducer extends nn.Module {
  encoder = new nn.Sequential(
    new nn.BatchNorm1d(MEL_BANDS),
    ...block(MEL_BANDS, { stride: 2 }),
    ...block(WIDTH, { stride: 2 }),
    ...block(WIDTH),
    ...block(WIDTH, { dilation: 2 }),
  );
  predictor = new nn.Embedding(BLANK + 1, WIDTH);
  joiner = new nn.Linear(WIDTH, BLANK + 1);

  /** [batch, frames, MEL_BANDS] to [batch, steps, WIDTH]. */
  encode(features) {
    return this.encoder.forward(features.transpose(1, 2)).transpose(1, 2);
  }

  /** The logits for each step after each previous label: [batch, steps, labels, classes]. */
  forward(features, previous) {
    const heard = this.encode(features).unsqueeze(2);
    return this.joiner.forward(heard.add(this.predictor.forward(previous).unsqueeze(1)).tanh());
  }

  loss({ features, frames, digits, counts }) {
    const logits = this.forward(features, F.pad(digits, [1, 0], { value: BLANK }));
    const steps = frames.map((count) => Math.ceil(count / FRAMES_PER_STEP));
    return F.rnntLoss(logits, digits, steps, counts, { blank: BLANK });
  }

  /** Greedy decoding of one utterance's features. */
  transcribe(features) {
    // The predictor sees only the last label, so one pass finds the choice after each of them.
    const choices = rl.scope(() =>
      rl.noGrad(
        () =>
          this.forward(features.unsqueeze(0), rl.arange(BLANK + 1).unsqueeze(0))
            .argmax(-1)
            .tolist()[0],
      ),
    );
    const digits = [];
    for (const after of choices) {
      for (let emitted = 0; emitted < MOST_DIGITS_PER_STEP; emitted++) {
        const choice = after[digits.at(-1) ?? BLANK];
        if (choice === BLANK) break;
        digits.push(choice);
      }
    }
    return digits;
  }
}
