// The tensor and its views: all that the page asks of the library.
import * as rl from 'rushlight';

export interface View {
  tensor: rl.Tensor;
  /** For each element, the cell of x that it is. Null if the index made a copy. */
  cells: number[] | null;
}

export const valuesOf = (tensor: rl.Tensor): number[] =>
  Array.from(tensor.toTypedArray() as Float32Array);

export function createTensor(shape: number[]): rl.Tensor {
  // #region views
  const x = rl.arange(48, { dtype: 'float32' }).reshape(shape);
  // #endregion
  return x;
}

export function createView(x: rl.Tensor, items: rl.IndexItem[]): View {
  // #region views
  const view = x.index(...items); // x[::2, 1] is x.index('::2', 1)
  // #endregion
  const isCopy = view.numel() > 0 && !rl.sharesMemory(view, x);
  return {
    tensor: view,
    cells: isCopy ? null : valuesOf(createTensor([...x.shape]).index(...items)),
  };
}

export function compare(a: rl.Tensor, b: rl.Tensor): { mayShare: boolean; shares: boolean } {
  // #region views
  const mayShare = rl.mayShareMemory(a, b); // quick: do the address ranges cross?
  const shares = rl.sharesMemory(a, b); // exact: is any byte in both?
  // #endregion
  return { mayShare, shares };
}

export function write(view: rl.Tensor, position: number[], value: number): void {
  // #region views
  view.indexPut_(position, value); // x and every other view see it
  // #endregion
}
