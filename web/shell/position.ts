/** The index of an element, from its place in row-major order. */
export function positionOf(flatIndex: number, shape: readonly number[]): number[] {
  let rest = flatIndex;
  const position = shape.toReversed().map((size) => {
    const index = rest % size;
    rest = (rest - index) / size;
    return index;
  });
  return position.reverse();
}
