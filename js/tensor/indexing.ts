// Turns the items of NumPy indexing into the integers that src/ops/indexing/index.c reads.
import { index, indexPut_ } from '../generated/internal';
import { isTypedArray, type TypedArray } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments } from '../runtime/options';
import { scope } from '../runtime/scope';
import type { Operand } from './arguments';
import { tensor } from './create';
import { checkTensor, defineMembers, Tensor } from './tensor';

type IndexList = TypedArray | readonly (number | bigint | boolean | IndexList)[];

/**
 * One item of an index: an integer, a slice such as `'1:'` or `'::-2'`, `'...'`, `null` for a new
 * axis, or indices or a mask, as a tensor or an array.
 */
export type IndexItem = number | bigint | string | null | Tensor | IndexList;

declare module './tensor' {
  interface Tensor {
    /** NumPy's `t[items]`. The result is a view, unless an item is a tensor or an array. */
    index(...items: IndexItem[]): Tensor;
    /**
     * NumPy's `t[items] = value`. With `accumulate` it adds instead, once for each time that an index
     * occurs.
     */
    indexPut_(
      items: readonly IndexItem[],
      value: Operand,
      options?: boolean | { accumulate?: boolean },
    ): this;
  }
}

const INTEGER = 0;
const SLICE = 1;
const NEW_AXIS = 2;
const ELLIPSIS = 3;
const INDICES = 4;
const MASK = 5;

const SLICE_TEXT = /^\s*(?:([+-]?\d+)\s*)?:\s*(?:([+-]?\d+)\s*)?(?::\s*(?:([+-]?\d+)\s*)?)?$/;

// Slices clamp their bounds, so one beyond any size stands for one that is left out.
const FAR = Number.MAX_SAFE_INTEGER;

const readBound = (text: string | undefined, absent: number): number =>
  text === undefined ? absent : Math.max(-FAR, Math.min(FAR, Number(text)));

function addSlice(subject: string, fields: number[], text: string): void {
  const parts = SLICE_TEXT.exec(text);
  const step = readBound(parts?.[3], 1);
  if (parts === null || step === 0) {
    throw invalid(
      `${subject}: ${show(text)} is not a slice; write 'start:stop:step' with integers and a step other than 0, or '...'`,
    );
  }
  const end = step > 0 ? FAR : -FAR;
  fields.push(SLICE, readBound(parts[1], -end), readBound(parts[2], end), step);
}

const isList = (item: unknown): item is IndexList => Array.isArray(item) || isTypedArray(item);

function tensorOfList(list: IndexList): Tensor {
  if (!Array.isArray(list)) return tensor(list);
  const leaves: unknown[] = list.flat(16);
  if (leaves.length > 0 && leaves.every((leaf) => typeof leaf === 'boolean')) return tensor(list);
  const odd = leaves.find((leaf) => typeof leaf === 'number' && !Number.isSafeInteger(leaf));
  if (odd === undefined) return tensor(list, { dtype: 'int64' });
  throw new RushlightError('DTYPE', `indices must be integers, not ${show(odd)}`);
}

function encode(subject: string, items: readonly IndexItem[]): [number[], Tensor[]] {
  const fields: number[] = [];
  const tensors: Tensor[] = [];
  for (const item of items) {
    if (item === null || item === '...') fields.push(item ? ELLIPSIS : NEW_AXIS, 0, 0, 0);
    else if (typeof item === 'string') addSlice(subject, fields, item);
    else if (item instanceof Tensor || isList(item)) {
      const indices = isList(item) ? tensorOfList(item) : checkTensor(subject, 'an index', item);
      tensors.push(indices);
      fields.push(indices.dtype === 'bool' ? MASK : INDICES, indices.ndim, 0, 0);
    } else if (Number.isSafeInteger(typeof item === 'bigint' ? Number(item) : item)) {
      fields.push(INTEGER, Number(item), 0, 0);
    } else {
      throw invalid(
        `${subject}: an item must be an integer, a slice, '...', null, a tensor or an array, not ${show(item)}`,
      );
    }
  }
  return [fields, tensors];
}

defineMembers({
  index(...items: IndexItem[]) {
    const read = () => index(this, ...encode('index', items));
    return items.some(isList) ? scope(read) : read();
  },

  indexPut_(items: readonly IndexItem[], value: Operand, ...rest: unknown[]) {
    if (!Array.isArray(items))
      throw invalid(`indexPut_: items must be an array, not ${show(items)}`);
    const { accumulate } = bindArguments('indexPut_', rest, { accumulate: false });
    scope(() => indexPut_(this, ...encode('indexPut_', items), value, accumulate));
    return this;
  },
});
