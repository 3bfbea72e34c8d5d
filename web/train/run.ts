// One training run: all that the page asks of the library.
import * as rl from 'rushlight';
import { createModel } from '../../examples/fashion-mnist/model.mjs';
import type { Split } from './dataset';

const { nn, optim, data, profiler } = rl;
const F = nn.functional;

const CHECKPOINT_VERSION = 1;

type Batch = rl.Tensor[];

/** The loss of each step, and the test accuracy after each epoch. */
export interface History {
  losses: number[];
  accuracies: number[];
}

export interface Prediction {
  label: number;
  probability: number;
}

export type Run = ReturnType<typeof createRun>;

/** A new run, or the one that `saved` is a checkpoint of. */
export function createRun({ images, labels }: Split, test: Split, saved?: Uint8Array) {
  rl.manualSeed(0);
  // #region train
  const model: rl.nn.Sequential = createModel(nn);
  const adam = new optim.Adam(model.parameters());
  const examples = new data.TensorDataset(images, labels);
  const loader = new data.DataLoader<Batch>(examples, {
    batchSize: 64,
    shuffle: true,
  });

  async function* epochAfterEpoch() {
    while (true) yield* loader;
  }

  function learn([x, y]: Batch) {
    const loss = F.crossEntropy(model.forward(x), y);
    adam.zeroGrad();
    loss.backward();
    adam.step();
    return Number(loss.item());
  }
  // #endregion

  let history: History = { losses: [], accuracies: [] };
  const version = CHECKPOINT_VERSION;

  function checkpoint() {
    // #region resume
    const bytes = rl.io.encode({
      model: model.stateDict(),
      adam: adam.stateDict(),
      loader: loader.stateDict(),
      history,
      version,
    }); // kept in IndexedDB
    // #endregion
    return bytes;
  }

  interface Saved {
    model: ReturnType<typeof model.stateDict>;
    adam: ReturnType<typeof adam.stateDict>;
    loader: ReturnType<typeof loader.stateDict>;
    history: History;
    version: number;
  }

  function resume(bytes: Uint8Array) {
    // #region resume
    const state = rl.io.decode<Saved>(bytes);
    // #endregion
    if (state.version !== version) throw new Error(`it has format version ${state.version}`);
    // #region resume
    model.loadStateDict(state.model);
    adam.loadStateDict(state.adam);
    loader.loadStateDict(state.loader);
    // #endregion
    history = state.history;
  }

  if (saved) resume(saved);
  const batches = epochAfterEpoch();

  function classify(x: rl.Tensor): rl.Tensor {
    model.eval();
    const scores = rl.noGrad(() => model.forward(x));
    model.train();
    return scores;
  }

  async function testAccuracy(): Promise<number> {
    const dataset = new data.TensorDataset(test.images, test.labels);
    let correct = 0;
    for await (const [x, y] of new data.DataLoader<Batch>(dataset, { batchSize: 100 })) {
      correct += Number(classify(x).argmax(1).eq(y).sum().item());
    }
    return correct / dataset.length;
  }

  /** Trains on the next batch, and returns its size. */
  async function step(learnFrom = learn): Promise<number> {
    const batch = (await batches.next()).value as Batch;
    history.losses.push(learnFrom(batch));
    return batch[1].size(0);
  }

  return {
    history,
    batchesPerEpoch: loader.length,
    checkpoint: () => rl.scope(checkpoint) as Uint8Array<ArrayBuffer>,
    step: () => step(),

    async profileStep(): Promise<rl.profiler.Profiler> {
      let result!: rl.profiler.Profiler;
      await step((batch) => {
        let loss = 0;
        // #region profile
        const profile = profiler.profile(() => (loss = learn(batch)), {
          withModules: true,
          withFlops: true,
          profileMemory: true,
        });
        // #endregion
        result = profile;
        return loss;
      });
      return result;
    },

    /** Tests the model if an epoch has just ended. */
    async testIfDue(): Promise<void> {
      const epochs = Math.floor(history.losses.length / loader.length);
      if (history.accuracies.length < epochs) history.accuracies.push(await testAccuracy());
    },

    /** What the model makes of the first `count` test pictures. */
    predict: (count: number): Prediction[] =>
      rl.scope(() => {
        const best = classify(test.images.narrow(0, 0, count))
          .softmax(1)
          .max(1);
        const guesses = best.indices.tolist() as number[];
        const probabilities = best.values.tolist() as number[];
        return guesses.map((label, i) => ({ label, probability: probabilities[i] }));
      }),
  };
}
