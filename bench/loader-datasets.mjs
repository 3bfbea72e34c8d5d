// The datasets that loader.mjs times.

// A small image that takes about a millisecond of arithmetic to make.
function render(random) {
  const pixels = new Float32Array(28 * 28);
  for (let wave = 0; wave < 64; wave++) {
    const frequency = random();
    for (let i = 0; i < pixels.length; i++) pixels[i] += Math.sin(frequency * i);
  }
  return pixels;
}

export default ({ kind, length, bufferSize }, { numWorkers }) => {
  if (kind === 'heavy')
    return { length, get: (index, { random }) => [render(random), BigInt(index)] };
  // A stream through a shuffle buffer, which is the usual reason for a large state.
  let buffer = Array.from({ length: bufferSize }, (_, i) => i);
  let count = 0;
  return {
    *[Symbol.iterator]({ random }) {
      while (count < length / numWorkers) {
        const slot = Math.floor(random() * bufferSize);
        const item = buffer[slot];
        buffer[slot] = bufferSize + count++;
        yield item;
      }
    },
    stateDict: () => ({ buffer, count }),
    loadStateDict(state) {
      ({ buffer, count } = state);
    },
  };
};
