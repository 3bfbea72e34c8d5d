// How a tensor shows itself.

import { type Complex, elementOf, isComplexDtype, partsOf } from '../runtime/complex';
import { liveCore } from '../runtime/core';
import { ARRAYS, type DataArray, DTYPE_TABLE, isFloatDtype } from '../runtime/dtypes';
import { invalid } from '../runtime/errors';
import { valuesOf } from '../runtime/half';
import { isLost } from '../runtime/handle';
import { defineMembers, type Tensor } from './tensor';

declare module './tensor' {
  interface Tensor {
    /** The values, shape and dtype. Large tensors show only their edges. */
    toString(): string;
  }
}

const SUMMARY_THRESHOLD = 1000;
const EDGE_ITEMS = 3;
const MOST_SHOWN = 2000;
const LINE_WIDTH = 80;
const PREFIX = 'tensor(';

type Element = number | bigint | Complex;
type Shown = Element | null | Shown[]; // null stands for what is left out

/** @internal Any strided elements, whether in a live tensor or read from a file. */
export interface Printable {
  dtype: Tensor['dtype'];
  shape: readonly number[];
  strides: readonly number[];
  elementAt(offset: number): Element;
}

function pickElements({ shape, strides, elementAt }: Printable, flat: Element[]): Shown {
  const summarise = shape.reduce((a, b) => a * b, 1) > SUMMARY_THRESHOLD;
  const pick = (dim: number, offset: number): Shown => {
    if (dim === shape.length) return flat[flat.push(elementAt(offset)) - 1];
    const items: Shown[] = [];
    for (let i = 0; i < shape[dim]; i++) {
      if (flat.length >= MOST_SHOWN) return [...items, null];
      if (summarise && i === EDGE_ITEMS && shape[dim] > 2 * EDGE_ITEMS) {
        items.push(null);
        i = shape[dim] - EDGE_ITEMS;
      }
      items.push(pick(dim + 1, offset + i * strides[dim]));
    }
    return items;
  };
  return pick(0, 0);
}

function floatFormat(values: number[]): (value: number) => string {
  const sizes = values.filter((value) => Number.isFinite(value) && value !== 0).map(Math.abs);
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)];
  const whole = sizes.every(Number.isInteger);
  const scientific = most >= 1e8 || (!whole && (least < 1e-4 || most / least > 1e3));
  return (value) => {
    if (!Number.isFinite(value)) return String(value);
    return scientific ? value.toExponential(4) : value.toFixed(whole ? 0 : 4);
  };
}

function complexFormat(values: Complex[]): (value: Complex) => string {
  const real = floatFormat(values.map(({ re }) => re));
  const imaginary = floatFormat(values.map(({ im }) => im));
  return ({ re, im }) => `${real(re)}${im < 0 ? '-' : '+'}${imaginary(Math.abs(im))}i`;
}

/** @internal The nested brackets, for text whose first line starts at column `indent`. */
export function formatElements(source: Printable, indent: number): string {
  if (source.shape.includes(0)) return '[]';
  const flat: Element[] = [];
  const shown = pickElements(source, flat);
  let format = (value: Element): string => String(source.dtype === 'bool' ? value !== 0 : value);
  if (isFloatDtype(source.dtype)) format = floatFormat(flat as number[]) as typeof format;
  if (isComplexDtype(source.dtype)) format = complexFormat(flat as Complex[]) as typeof format;
  const width = Math.max(...flat.map((value) => format(value).length));

  const render = (item: Shown, dim: number): string => {
    if (item === null) return '...';
    if (!Array.isArray(item)) return format(item).padStart(width);
    const margin = ' '.repeat(indent + dim + 1);
    const parts = item.map((child) => render(child, dim + 1));
    const inner = source.shape.length - dim - 1;
    if (inner > 0) return `[${parts.join(`,${'\n'.repeat(Math.min(inner, 2))}${margin}`)}]`;
    const perLine = Math.max(1, Math.floor((LINE_WIDTH - margin.length) / (width + 2)));
    const lines = [];
    for (let i = 0; i < parts.length; i += perLine)
      lines.push(parts.slice(i, i + perLine).join(', '));
    return `[${lines.join(`,\n${margin}`)}]`;
  };
  return render(shown, 0);
}

function describe(tensor: Tensor): string {
  if (tensor.address === 0) return 'tensor(<disposed>)';
  if (isLost(tensor)) return 'tensor(<lost in a crash>)';
  const { dtype, shape, strides, dataAddress } = tensor.layout;
  const Elements = ARRAYS[dtype];
  const at = (offset: number): DataArray =>
    new Elements(
      liveCore().u8.buffer,
      dataAddress + offset * DTYPE_TABLE[dtype].size,
      partsOf(dtype),
    );
  const elementAt = (offset: number) => elementOf(valuesOf(at(offset), dtype), dtype, 0);
  const source = { dtype, shape, strides, elementAt };
  const parts = [
    dataAddress === 0 ? '<not loaded>' : formatElements(source, PREFIX.length),
    `shape=[${shape.join(', ')}]`,
    `dtype=${dtype}`,
  ];
  const { gradFn } = tensor;
  if (gradFn) parts.push(`gradFn=${gradFn.name}`);
  else if (tensor.requiresGrad) parts.push('requiresGrad=true');
  return `${PREFIX}${parts.join(', ')})`;
}

defineMembers({
  toString() {
    return describe(this);
  },

  [Symbol.for('nodejs.util.inspect.custom')]() {
    return describe(this);
  },

  [Symbol.toPrimitive](hint: string) {
    if (hint === 'string') return describe(this);
    throw invalid(
      'JavaScript operators do not work on tensors: use item() for the number, or methods such as add() and lt()',
    );
  },

  toJSON() {
    return this.tolist();
  },
});
