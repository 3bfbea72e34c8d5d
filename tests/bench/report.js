// The text of docs/benchmarks.md.

const number = (value) =>
  Number(value.toPrecision(3)).toLocaleString('en', { maximumFractionDigits: 6 });
const time = (ms) => (ms < 0.1 ? `${number(ms * 1000)} µs` : `${number(ms)} ms`);

const table = (titles, rows) =>
  [titles, titles.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

function peerTable(rows, { chromium, native }) {
  const inChromium = (name) => chromium?.rows?.find((row) => row.name === name)?.peers[0].ratio;
  return table(
    ['Work', 'rushlight', 'Fastest peer', 'Ratio', 'Aim', 'Ratio in Chromium', 'Native PyTorch'],
    rows.map(({ name, ms, target, peers: [best] }) => [
      name,
      time(ms),
      `${best.name}, ${time(best.ms)}`,
      `**${number(best.ratio)}**`,
      best.ratio < target ? `${target} (missed)` : target,
      chromium ? number(inChromium(name)) : 'not run',
      native ? time(native.ms[name]) : 'not run',
    ]),
  );
}

const overheadTable = (o) =>
  table(
    ['What', 'Measured'],
    [
      ['Importing the package and running a first op', time(o.startUpMs)],
      ["A process's first 1024x1024 matmul, over later ones", number(o.firstCallOverLater)],
      ['Making a view of 4096x4096, over one of 4x4', number(o.largeViewOverSmall)],
      ['`sharesMemory` of interleaved views, over a 16-element add', number(o.sharesMemoryOverAdd)],
      [
        "The classifier's step under the profiler (shapes, memory, FLOPs), over plain",
        number(o.profiledOverPlain),
      ],
      [
        'A 16-element add once a profiler has stopped, over one that was never profiled',
        number(o.afterProfilerOverPlain),
      ],
      [
        "Share of the classifier's step inside op events",
        `${number(100 * o.profiledShareOfStep)}%`,
      ],
      ["The classifier's step under the sanitizer, over plain", number(o.sanitizedOverPlain)],
    ],
  );

function loaderTable({ workers, classifier, lateResume, snapshotEveryStep, snapshotNever }) {
  const cost = ({ stepMs, resumeMs, replayedSteps }) =>
    `${time(stepMs)} a step; resuming takes ${time(resumeMs)} and replays ${number(replayedSteps)} steps`;
  return table(
    ['What', 'Measured'],
    [
      [
        'Two persistent workers against none, on a CPU-heavy dataset',
        `${number(workers.speedup)} times as fast`,
      ],
      ["The loader's share of the classifier's epoch", `${number(classifier.loaderPercent)}%`],
      ['Resuming 99% of the way through ten million shuffled samples', time(lateResume.resumeMs)],
      [
        '`snapshotEveryNSteps: 1`, two workers with 10,000 numbers of state each',
        cost(snapshotEveryStep),
      ],
      ['The same with `null`', cost(snapshotNever)],
    ],
  );
}

export function report(results, { cpu, node, peerVersions }) {
  const { peers, oldNode, chromium, native, fma, threads, overheads, loader, examples } = results;
  const [matmul] = peers;
  const onOldNode = oldNode
    ? ` On Node 20, which has no fused multiply-add, the ratio is ${oldNode.map((row) => `${number(row.peers[0].ratio)} for ${row.name}`).join(' and ')}.`
    : '';
  const versions = [
    `Node ${node}`,
    chromium && `Chromium ${chromium.version}`,
    native && `PyTorch ${native.version}`,
    ...peerVersions,
  ];
  return `# Benchmarks

\`make bench\` writes this page. All work is float32 on one core, unless it says otherwise. A ratio is the fastest
WebAssembly peer's time over ours.

![The ratios in the table below](images/benchmarks.svg)

${peerTable(
  peers.filter((row) => !row.isOddSize),
  results,
)}

The large matmul runs at ${number(matmul.flops / matmul.ms / 1e6)} GFLOP/s, where a loop of nothing but 128-bit multiply-adds in registers
reaches ${number(fma)}. That ceiling also bounds the MLP step, which is nearly all products. Native PyTorch uses wider vectors than WebAssembly has.${onOldNode}

## Odd sizes

${peerTable(
  peers.filter((row) => row.isOddSize),
  results,
)}

## Two threads

${table(
  ['Work', 'Time', 'Speed over one thread'],
  threads.map(({ name, ms, speedUp }) => [name, time(ms), number(speedUp)]),
)}

## Overheads

${overheadTable(overheads)}

## Data loading

On two cores.

${loaderTable(loader)}

## Examples

The time is that of the whole process, and the memory is its peak resident size.

${table(
  ['Example', 'Time', 'Peak memory', 'Result'],
  examples.map(({ name, seconds, peakMiB, result }) => [
    name,
    `${number(seconds)} s`,
    `${number(peakMiB)} MiB`,
    result,
  ]),
)}

## Method

Measured on two shared cores of an ${cpu} under Linux, with ${versions.filter(Boolean).join(', ')}.

A shared core's speed swings within seconds, so times from different rows or tables can be a third apart. To compare, the
libraries are pinned to one core and take turns in bursts of about 15 ms, and a ratio is the median of the per-round
ratios. Each row has a new process or page, and each peer's output is checked against ours first. A peer that is over
eight times slower than the fastest is timed once.

These figures are from one run, and ratios vary between runs too. Those for two threads vary most: a busy host can take
away the whole gain.

| Library | How it is used |
| --- | --- |
| TensorFlow.js | Convolutions with channels last, and ResNet-18 with fused ops. It cannot train a convolution |
| ONNX Runtime | Weights as constants and all graph optimisations. Its times include copying inputs and outputs. It only infers |
| jax-js | Everything under \`jit\`. It does not enter ResNet-18 |
| numpy-ts | Temporaries are disposed. It has no convolution or gradients |
| In Chromium | The browser may use both cores, but the page is not cross-origin isolated, so each library has one thread |
| PyTorch | One thread, in a process of its own |

| Variable | For |
| --- | --- |
| \`CURRENT_NODE\`, \`OLD_NODE\` | The paths of a current Node and of Node 20. Both default to \`node\` |
| \`PYTHON\` | A Python with PyTorch |
| \`FASHION_MNIST\`, \`SPOKEN_DIGITS\` | The folders of the full data sets. The pretrained examples run if they are installed |
| \`GROUPS\` | Which groups of \`tests/bench/run.js\` to measure again, such as \`GROUPS="peers threads"\` |
`;
}
