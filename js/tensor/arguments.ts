// Writes JavaScript values into the argument slots that wasm/boundary/calls.c reads.
import { type Complex, isComplexNumber } from '../runtime/complex';
import type { Core } from '../runtime/core';
import { DTYPES, type DType, isTypedArray } from '../runtime/dtypes';
import { addressIn } from '../runtime/handle';
import { claimInbox, inbox } from '../runtime/inbox';
import { Generator } from '../runtime/random';
import { Tensor } from './tensor';

/** A tensor or a plain value. A safe integer acts as a Python int, and any other number as a float. */
export type Operand = Tensor | number | bigint | boolean | Complex;

/** An integer. */
export type Int = number | bigint;

/** A list of integers, or one that stands for the list. */
export type Ints = number | readonly number[];

/** @internal */
export interface Param {
  name: string;
  type:
    | 'tensor'
    | 'operand'
    | 'datum'
    | 'lengths'
    | 'tensors'
    | 'int'
    | 'ints'
    | 'float'
    | 'bool'
    | 'optionalBool'
    | 'choice'
    | 'dtype'
    | 'generator';
  fallback?: unknown;
  nullable?: boolean;
  keywordOnly?: boolean;
  spread?: boolean;
  /** The length of a list of integers, if it is fixed. */
  length?: number;
  /** Whether such a list may hold null. */
  holes?: boolean;
  /** Whether the list holds the bits of doubles instead. */
  ofFloats?: boolean;
  choices?: readonly string[];
  /** The one value that a bool takes in this overload. */
  only?: 'true' | 'false';
}

/** @internal */
export interface Signature {
  index: number;
  name: string;
  params: readonly Param[];
  returns: 'tensor' | 'tuple' | 'list' | 'bool' | 'nothing';
  fields?: readonly string[];
  takesOut?: boolean;
  isFactory?: boolean;
}

/** @internal Writes a value to the slot at 32-bit word `at`, or returns false if it does not fit. */
export type Writer = (core: Core, at: number, value: unknown) => boolean;

const NOT_A_NUMBER = 0;
const FLOAT_NUMBER = 1;
const INT_NUMBER = 2;
const BOOL_NUMBER = 3;
const INT_LIST = 4;
const COMPLEX_NUMBER = 5;

/** @internal Generators in the inbox, whose streams are read back after the call. */
export const sentGenerators: [generator: Generator, offset: number][] = [];

function writeWords(core: Core, at: number, low: number, high: number): true {
  core.i32[at] = low;
  core.i32[at + 1] = high;
  return true;
}

const writeNoInt = (core: Core, at: number) => writeWords(core, at, 0, -0x80000000);

function writeInteger(core: Core, at: number, value: unknown): boolean {
  if (typeof value === 'number') {
    return Number.isSafeInteger(value) && writeWords(core, at, value, Math.floor(value / 2 ** 32));
  }
  if (typeof value !== 'bigint' || BigInt.asIntN(64, value) !== value) return false;
  return writeWords(core, at, Number(value & 0xffffffffn), Number(value >> 32n));
}

// Sizes and dimensions stay within safe integers, so that sums of a few cannot overflow in C.
const writeSize: Writer = (core, at, value) =>
  writeInteger(core, at, typeof value === 'bigint' ? Number(value) : value);

const writeTensor: Writer = (core, at, value) =>
  value instanceof Tensor && writeWords(core, at, addressIn(value), NOT_A_NUMBER);

const writeFloat: Writer = (core, at, value) => {
  const type = typeof value;
  if (type !== 'number' && type !== 'bigint' && type !== 'boolean') return false;
  core.f64[at >>> 1] = Number(value);
  return true;
};

const writeComplex: Writer = (core, at, value) => {
  if (!isComplexNumber(value)) return false;
  const offset = claimInbox(16);
  core.f64.set([value.re, value.im], (inbox.address + offset) >>> 3);
  return writeWords(core, at, 0, COMPLEX_NUMBER) && writeWords(core, at + 2, offset, 2);
};

const writeDatum: Writer = (core, at, value) => {
  switch (typeof value) {
    case 'number':
      return writeWords(core, at, 0, FLOAT_NUMBER) && writeFloat(core, at + 2, value);
    case 'bigint':
      return writeWords(core, at, 0, INT_NUMBER) && writeInteger(core, at + 2, value);
    case 'boolean':
      return writeWords(core, at, 0, BOOL_NUMBER) && writeInteger(core, at + 2, Number(value));
    default:
      return writeTensor(core, at, value) || writeComplex(core, at, value);
  }
};

const writeOperand: Writer = (core, at, value) =>
  typeof value === 'number' && Number.isSafeInteger(value) && !Object.is(value, -0)
    ? writeWords(core, at, 0, INT_NUMBER) && writeInteger(core, at + 2, value)
    : writeDatum(core, at, value);

const writeTensors: Writer = (core, at, value) => {
  if (!Array.isArray(value)) return false;
  const offset = claimInbox(value.length * 4);
  const first = (inbox.address + offset) >>> 2;
  for (let i = 0; i < value.length; i++) {
    if (!(value[i] instanceof Tensor)) return false;
    core.i32[first + i] = addressIn(value[i]);
  }
  return writeWords(core, at, offset, value.length);
};

function intsWriter({ length, holes, ofFloats }: Param): Writer {
  const writeItem = ofFloats ? writeFloat : writeSize;
  return (core, at, value) => {
    const given: ArrayLike<unknown> = Array.isArray(value) || isTypedArray(value) ? value : [value];
    const repeats = length !== undefined && given.length === 1;
    const count = repeats ? length : given.length;
    if (length !== undefined && count !== length) return false;
    const offset = claimInbox(count * 8);
    const first = (inbox.address + offset) >>> 2;
    for (let i = 0; i < count; i++) {
      const item = given[repeats ? 0 : i];
      if (holes && item === null) writeNoInt(core, first + 2 * i);
      else if (!writeItem(core, first + 2 * i, item)) return false;
    }
    return writeWords(core, at, offset, count);
  };
}

function lengthsWriter(param: Param): Writer {
  const writeInts = intsWriter(param);
  return (core, at, value) =>
    writeTensor(core, at, value) ||
    (writeWords(core, at, 0, INT_LIST) && writeInts(core, at + 2, value));
}

const writeGenerator: Writer = (core, at, value) => {
  if (!(value instanceof Generator)) return false;
  const offset = claimInbox(value.stream.byteLength);
  core.u8.set(new Uint8Array(value.stream.buffer), inbox.address + offset);
  sentGenerators.push([value, offset]);
  return writeWords(core, at, offset, 1);
};

const writeBool: Writer = (core, at, value) =>
  typeof value === 'boolean' && writeWords(core, at, value ? 1 : 0, 0);

const onlyWriter =
  (only: boolean): Writer =>
  (core, at, value) =>
    value === only && writeBool(core, at, value);

const indexWriter =
  (choices: readonly unknown[]): Writer =>
  (core, at, value) => {
    const index = choices.indexOf(value);
    return index >= 0 && writeWords(core, at, index, 0);
  };

const writeNoTensor = (core: Core, at: number) => writeWords(core, at, 0, NOT_A_NUMBER);
const writeNoList = (core: Core, at: number) => writeWords(core, at, 0, -1);

// The bits of RL_NO_FLOAT.
const writeNoFloat = (core: Core, at: number) => writeWords(core, at, 0x4e4f, 0x7ff80000);

function writersOf(param: Param): [present: Writer, absent: Writer, expected: string] {
  const operand = 'a tensor or a number';
  switch (param.type) {
    case 'tensor':
      return [writeTensor, writeNoTensor, 'a tensor'];
    case 'operand':
      return [writeOperand, writeNoTensor, operand];
    case 'datum':
      return [writeDatum, writeNoTensor, operand];
    case 'lengths':
      return [lengthsWriter(param), writeNoTensor, 'a tensor or an array of integers'];
    case 'tensors':
      return [writeTensors, (core, at) => writeWords(core, at, 0, 0), 'an array of tensors'];
    case 'int':
      return [writeSize, writeNoInt, 'an integer'];
    case 'ints':
      return [
        intsWriter(param),
        writeNoList,
        param.ofFloats
          ? 'a number or a list of numbers'
          : `an integer or ${param.length ?? 'a list of'} integers`,
      ];
    case 'float':
      return [writeFloat, writeNoFloat, 'a number'];
    case 'bool':
    case 'optionalBool':
      return [
        param.only ? onlyWriter(param.only === 'true') : writeBool,
        writeNoInt,
        'true or false',
      ];
    case 'generator':
      return [writeGenerator, writeNoList, 'a Generator'];
    case 'dtype':
      return [indexWriter(DTYPES), (core, at) => writeWords(core, at, -1, -1), oneOf(DTYPES)];
    case 'choice':
      return [indexWriter(param.choices ?? []), writeNoInt, oneOf(param.choices ?? [])];
  }
}

const oneOf = (choices: readonly (string | DType)[]) => `one of '${choices.join("', '")}'`;

/** @internal */
export function writerOf(param: Param): Writer {
  const [present, absent] = writersOf(param);
  if (!param.nullable) return present;
  return (core, at, value) => (value === null ? absent : present)(core, at, value);
}

/** @internal What the parameter takes, for a message. */
export const expectedBy = (param: Param): string =>
  writersOf(param)[2] + (param.nullable ? ', or null' : '');
