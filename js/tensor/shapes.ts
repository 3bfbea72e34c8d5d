// Functions that take lists of lists, which an op's schema cannot describe.
import { broadcastTensors, empty } from '../generated/functions';
import { tensordot as contract } from '../generated/internal';
import { invalid, show } from '../runtime/errors';
import { bindArguments, checkInteger } from '../runtime/options';
import { scope } from '../runtime/scope';
import { checkTensor, Tensor } from './tensor';

/** The shape that tensors of these shapes broadcast to. */
export function broadcastShapes(...shapes: (number | readonly number[])[]): number[] {
  const lists = shapes.map((shape) =>
    [shape].flat().map((size) => checkInteger('broadcastShapes', 'each size', size)),
  );
  return scope(() => {
    const point = empty([]);
    return [...broadcastTensors([point, ...lists.map((list) => point.expand(list))])[0].shape];
  });
}

/** A count of dimensions, or a list of them for each tensor. */
export type ContractedDims = number | Tensor | readonly (readonly number[])[];

/** Sums products over the last `dims` dimensions of `a` and the first of `b`, or over two lists of them. */
export function tensordot(
  a: Tensor,
  b: Tensor,
  dims?: ContractedDims | { dims?: ContractedDims },
): Tensor {
  const given: unknown = bindArguments('tensordot', [dims], { dims: 2 }).dims;
  const read =
    given instanceof Tensor ? (given.numel() === 1 ? given.item() : given.tolist()) : given;
  if (Array.isArray(read) && read.length === 2) return contract(a, b, read[0], read[1]);
  const { ndim } = checkTensor('tensordot', 'a', a);
  if (typeof read !== 'number' || !Number.isInteger(read) || read < 0 || read > ndim) {
    throw invalid(`tensordot: dims must be two lists, or a count up to ${ndim}, not ${show(read)}`);
  }
  const first = Array.from({ length: read }, (_, d) => d);
  return contract(
    a,
    b,
    first.map((d) => d - read),
    first,
  );
}
