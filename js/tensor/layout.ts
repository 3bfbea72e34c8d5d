import type { Core } from '../runtime/core';
import { DTYPE_TABLE, DTYPES, type DType } from '../runtime/dtypes';

/** What never changes about a tensor. */
export interface Layout {
  dtype: DType;
  numel: number;
  offset: number;
  contiguous: boolean;
  /** 0 for a parameter that waits for a state. */
  dataAddress: number;
  shape: readonly number[];
  strides: readonly number[];
}

/** Reads the fields that `describe` in wasm/boundary/handles.c writes. */
export function readLayout(core: Core, tensor: number): Layout {
  const at = core.exports.describe(tensor) >>> 3;
  const { f64 } = core;
  const shape = [];
  const strides = [];
  for (let d = 0; d < f64[at + 1]; d++) {
    shape.push(f64[at + 6 + 2 * d]);
    strides.push(f64[at + 7 + 2 * d]);
  }
  return {
    dtype: DTYPES[f64[at]],
    numel: f64[at + 2],
    offset: f64[at + 3],
    contiguous: f64[at + 4] !== 0,
    dataAddress: f64[at + 5],
    shape,
    strides,
  };
}

/** @internal The address of a tensor's storage, which all its views have in common. */
export const storageOf = ({ layout }: { layout: Layout }): number =>
  layout.dataAddress - layout.offset * DTYPE_TABLE[layout.dtype].size;
