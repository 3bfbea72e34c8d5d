// @ts-check
// What it costs to leave tensors to the garbage collector.
import { loadRushlight } from '../host.mjs';
import { aim, number, printSection, table, time } from '../markdown.mjs';
import { median } from '../timing.js';

const rl = loadRushlight();
const { nn } = rl;

const LOOPS = [
  { name: "The README's loop: one small layer, batch 4", sizes: [3, 1], batchSize: 4, rows: 32768 },
  { name: 'A 784-512-10 network, batch 128', sizes: [784, 512, 10], batchSize: 128, rows: 12800 },
  { name: 'A 16-256-1 network, batch 2048', sizes: [16, 256, 1], batchSize: 2048, rows: 262144 },
];

/** @param {(typeof LOOPS)[number]} loop */
async function compare({ sizes, batchSize, rows }) {
  const layers = sizes.slice(1).map((size, i) => new nn.Linear(sizes[i], size));
  const parameters = layers.flatMap((layer) => layer.parameters());
  const optimizer = new rl.optim.SGD(parameters, { lr: 1e-4 });
  const tensors = [rl.randn(rows, sizes[0]), rl.randn(rows, sizes[sizes.length - 1])];
  const loader = new rl.data.DataLoader(new rl.data.TensorDataset(tensors[0], tensors[1]), {
    batchSize,
    shuffle: true,
  });

  /** @param {boolean} isScoped */
  async function epoch(isScoped) {
    const start = performance.now();
    for await (const [input, target] of loader) {
      const step = () => {
        optimizer.zeroGrad();
        const output = layers.reduce((x, layer, i) => layer.forward(i ? x.relu() : x), input);
        nn.functional.mseLoss(output, target).backward();
        optimizer.step();
      };
      if (isScoped) {
        rl.scope(step);
        for (const tensor of [input, target]) tensor.dispose();
      } else step();
    }
    return performance.now() - start;
  }

  const rounds = [];
  for (let round = 0; round < 6; round++) rounds.push([await epoch(true), await epoch(false)]);
  for (const tensor of [...tensors, ...parameters]) tensor.dispose();
  const warm = rounds.slice(1);
  return {
    stepMs: median(warm.map(([scoped]) => scoped)) / (rows / batchSize),
    ratio: median(warm.map(([scoped, unscoped]) => unscoped / scoped)),
  };
}

/** @type {{stepMs: number, ratio: number}[]} */
const alone = [];
for (const loop of LOOPS) alone.push(await compare(loop));
const crowd = Array.from({ length: 2e6 }, (_, id) => ({ id }));
/** @type {typeof alone} */
const crowded = [];
for (const loop of LOOPS) crowded.push(await compare(loop));

printSection(
  'Loops without a scope',
  'The time of a `for await` loop over a loader that frees nothing, over that of one which frees everything at once. Their epochs take turns.',
  table(
    [
      'Loop',
      'A scoped step',
      'Unscoped over scoped',
      'Aim',
      `Beside ${number(crowd.length)} live objects`,
      'Aim',
    ],
    alone.map(({ stepMs, ratio }, i) => [
      LOOPS[i].name,
      time(stepMs),
      number(ratio),
      aim(1.1, ratio <= 1.1),
      number(crowded[i].ratio),
      aim(1.5, crowded[i].ratio <= 1.5),
    ]),
  ),
);
