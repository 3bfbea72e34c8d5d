// @ts-check
// Whole training steps beside native PyTorch, with both widths of vector.
import { measureApart, NODE_VERSION, oldNode } from '../host.mjs';
import { aim, number, printSection, table, time } from '../markdown.mjs';
import { geometricMean } from '../timing.js';

const AIMS = [
  { bits: 128, mean: 0.75, worst: 1.6 },
  { bits: 256, mean: 0.6, worst: 1.2 },
];

const runs = AIMS.map((aims) => {
  /** @type {{vectorBits: number, version: string, rows: {name: string, ms: number, ratio: number}[]}} */
  const run = measureApart('race-steps.mjs', [`${aims.bits}`]);
  if (run.vectorBits !== aims.bits) throw new Error('This host has no wide vectors');
  return { ...run, aims, ratios: run.rows.map(({ ratio }) => ratio) };
});

/**
 * @param {string} title
 * @param {'mean' | 'worst'} kind
 * @param {(ratios: number[]) => number} summarize
 */
const summary = (title, kind, summarize) => [
  `**${title}**`,
  ...runs.flatMap(({ ratios, aims }) => {
    const value = summarize(ratios);
    return ['', `**${number(value)}**, for an aim of ${aim(aims[kind], value <= aims[kind])}`];
  }),
];

function onOldNode() {
  const node = oldNode();
  if (!node) return [];
  /** @type {{rows: {ratio: number}[]}} */
  const { rows } = measureApart('race-steps.mjs', ['128'], node);
  const ratios = rows.map(({ ratio }) => ratio);
  return [
    `On Node 20, which has neither fused multiply-add nor wide vectors, the mean is ${number(geometricMean(ratios))} and the slowest ${number(Math.max(...ratios))}.`,
  ];
}

printSection(
  'Training steps beside native PyTorch',
  `Forward, backward and Adam, on ${NODE_VERSION} and beside ${runs[0].version}. \`bench/models.mjs\` has the models.`,
  table(
    ['Step', 'Time', "Over native's", 'Time with wide vectors', "Over native's"],
    [
      ...runs[0].rows.map(({ name }, i) => [
        name,
        ...runs.flatMap(({ rows }) => [time(rows[i].ms), number(rows[i].ratio)]),
      ]),
      summary('Mean', 'mean', geometricMean),
      summary('Slowest', 'worst', (ratios) => Math.max(...ratios)),
    ],
  ),
  ...onOldNode(),
);
