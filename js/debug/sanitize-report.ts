// Words the facts that src/sanitizer/report.c sends.
import { liveCore, provideImport } from '../runtime/core';
import { DTYPES } from '../runtime/dtypes';
import { explainStatus } from '../runtime/failure';
import { KINDS, NumericsError, type NumericsKind } from './numerics-error';
import { currentStack, originOf, rememberOrigin } from './sanitize-origins';

interface Problem {
  kind: NumericsKind;
  op: string;
  phase: 'forward' | 'backward';
  index: number[];
  value: number;
  forwardStack: string;
  dtype: string;
  site: string;
  inputs: string[];
  /** From the loss to the node at fault. */
  nodes: string[];
}

const IN_GRADIENT = 2;
const MOST_ITEMS = 12;

// The last is the one to throw. One before it was made inside that custom Function.
let problems: Problem[] = [];

const latest = () => problems[problems.length - 1];
const text = (address: number) => liveCore().readText(address);
const opName = (op: number, inPlace: number) => text(op) + (inPlace ? '_' : '');

function paramName(name: number, length: number, item: number): string {
  return text(name).slice(0, length) + (item < 0 ? '' : `[${item}]`);
}

function brief(value: number): string {
  const rounded = Number(value.toPrecision(6));
  return Math.abs(rounded) >= 1e6 ? rounded.toExponential() : String(rounded);
}

provideImport('rememberOrigin', (op: number, inPlace: number) =>
  rememberOrigin(opName(op, inPlace)),
);

provideImport('forgetProblems', () => {
  problems = [];
});

provideImport('noteProblem', (...facts: number[]) => {
  const [kind, op, inPlace, isBackward, originNumber, index, value, dtype] = facts;
  const origin = originOf(originNumber);
  const name = op ? opName(op, inPlace) : 'accumulateGrad';
  problems.push({
    kind: KINDS[kind],
    op: (isBackward && origin?.op) || name,
    phase: isBackward || !op ? 'backward' : 'forward',
    index: (text(index).match(/\d+/g) ?? []).map(Number),
    value,
    forwardStack: isBackward || !op ? (origin?.stack ?? '') : currentStack(),
    dtype: DTYPES[dtype],
    site: '',
    inputs: [],
    nodes: [],
  });
});

provideImport('noteSite', (site: number, name: number, length: number, item: number) => {
  latest().site = (site === IN_GRADIENT ? 'gradient of ' : '') + paramName(name, length, item);
});

provideImport('noteInput', (...facts: number[]) => {
  const [name, length, item, label, dtype, shape, least, greatest, nans, infinities] = facts;
  const parts = shape ? [`${DTYPES[dtype]} ${text(shape)}`] : [];
  if (least < greatest) parts.push(`from ${brief(least)} to ${brief(greatest)}`);
  if (least === greatest) parts.push((shape ? 'all ' : '') + brief(least));
  if (nans) parts.push(`${nans} NaN`);
  if (infinities) parts.push(`${infinities} infinite`);
  const title = paramName(name, length, item) + (label ? ` (${text(label)})` : '');
  latest().inputs.push(`${title}: ${parts.join(', ')}`);
});

provideImport('noteNode', (name: number) => {
  latest().nodes.unshift(text(name));
});

function abridged(items: string[]): string[] {
  if (items.length <= MOST_ITEMS) return items;
  const half = MOST_ITEMS / 2;
  return [...items.slice(0, half), `(${items.length - MOST_ITEMS} more)`, ...items.slice(-half)];
}

function paragraph(problem: Problem): string {
  const { kind, op, phase, value, dtype, site, index, inputs, nodes, forwardStack } = problem;
  const fault =
    kind === 'float-cast-overflow' || Number.isFinite(value)
      ? `${brief(value)} is outside the range of ${dtype}`
      : `${value} was made`;
  const subject = phase === 'backward' ? `${op} backward` : op;
  const lines = [
    `${subject}: ${fault} (${site}, element [${index.join(', ')}])`,
    ...abridged(inputs),
  ];
  if (nodes.length) lines.push(`backward nodes: ${abridged(nodes).join(' > ')}`);
  if (forwardStack) lines.push(`forward call: ${forwardStack.split('\n')[0].trim()}`);
  return lines.join('\n  ');
}

explainStatus('NUMERICS', () => {
  const found = problems.splice(0).reverse();
  return new NumericsError(found.map(paragraph).join('\nIt began in '), found[0]);
});
