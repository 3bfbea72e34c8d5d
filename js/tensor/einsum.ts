// Reads an einsum equation into one label for each dimension. The core does the contraction.
import { einsum as contract } from '../generated/internal';
import { invalid, RushlightError, show } from '../runtime/errors';
import { checkTensor, type Tensor } from './tensor';

const EQUATION_PART = /^[a-zA-Z]*(\.\.\.[a-zA-Z]*)?$/;
const MOST_LABELS = 64;

const countLetters = (part: string): number => part.replace('...', '').length;

// The dimensions under an ellipsis broadcast, so they are numbered from the last.
function spell(part: string, hiddenDims: number): string[] {
  const [before, after = ''] = part.split('...');
  const hidden = Array.from({ length: hiddenDims }, (_, dim) => `.${hiddenDims - dim}`);
  return [...before, ...(part.includes('...') ? hidden : []), ...after];
}

function countHiddenDims(part: string, { ndim, shape }: Tensor): number {
  const hidden = ndim - countLetters(part);
  if (hidden === 0 || (hidden > 0 && part.includes('...'))) return hidden;
  throw new RushlightError('SHAPE', `einsum: ${show(part)} does not fit shape ${show(shape)}`);
}

function implicitOutput(inputs: string): string {
  const letters = [...inputs.replace(/[.,]/g, '')];
  const single = [...new Set(letters)].filter((l) => letters.indexOf(l) === letters.lastIndexOf(l));
  return `...${single.sort().join('')}`;
}

/**
 * Sums products of elements as an equation such as `'bij,bjk->bik'` says. Without `->`, the result has
 * the letters that occur once, in alphabetical order. Operands are contracted from left to right.
 */
export function einsum(equation: string, ...operands: Tensor[]): Tensor;
export function einsum(equation: string, operands: readonly Tensor[]): Tensor;
export function einsum(equation: string, ...given: unknown[]): Tensor {
  if (typeof equation !== 'string') {
    throw invalid(`einsum: the equation must be a string, not ${show(equation)}`);
  }
  const operands = given.flat().map((operand) => checkTensor('einsum', 'each operand', operand));
  const [left, right = implicitOutput(left), ...extra] = equation.replace(/\s/g, '').split('->');
  const parts = left.split(',');
  if (extra.length > 0 || ![...parts, right].every((part) => EQUATION_PART.test(part))) {
    throw invalid(`einsum: ${show(equation)} is not an equation such as '...ij,...jk->...ik'`);
  }
  if (parts.length !== operands.length) {
    throw invalid(`einsum: ${show(equation)} has ${parts.length} operands, not ${operands.length}`);
  }
  const hiddenDims = parts.map((part, i) => countHiddenDims(part, operands[i]));
  const inputs = parts.flatMap((part, i) => spell(part, hiddenDims[i]));
  const output = spell(
    right,
    hiddenDims.reduce((a, b) => Math.max(a, b)),
  );
  const labels = [...new Set(inputs)];
  if (labels.length > MOST_LABELS)
    throw invalid(`einsum: more than ${MOST_LABELS} labels are used`);
  const stray = output.find((label, i) => !labels.includes(label) || output.indexOf(label) < i);
  if (stray) throw invalid(`einsum: '${stray}' must occur in an operand, and once in the output`);
  const number = (label: string) => labels.indexOf(label);
  return contract(operands, inputs.map(number), output.map(number));
}
