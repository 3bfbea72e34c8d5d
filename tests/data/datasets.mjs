// The datasets of the loader's tests, chosen by `kind`. Each sample starts with its item's number.

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export default function makeDataset(args, { rl, id, numWorkers }) {
  const { kind = 'map', length = 10, augment = false, counts, faults = {}, gate } = args ?? {};

  // `faults` maps items to what goes wrong there.
  function misbehave(item) {
    const fault = faults[item];
    if (fault === 'throw') throw new RangeError(`item ${item} is corrupt`);
    if (fault === 'exit') globalThis.process ? process.exit(3) : globalThis.close();
    while (fault === 'spin');
  }

  function sample(item, { random, generator, epoch }, ...extras) {
    if (counts) Atomics.add(counts, item, 1);
    misbehave(item);
    if (!augment) return extras.length > 0 ? [item, ...extras] : item;
    const draw = (options) => rl.scope(() => rl.rand([1], options).item());
    return [item, ...extras, epoch, random(), draw({ generator }), draw()];
  }

  // The items of this worker's share of a stream.
  const share = Array.from({ length }, (_, item) => item).filter(
    (item) => item % numWorkers === id,
  );

  const counter = {
    count: 0,
    stateDict() {
      return { count: this.count };
    },
    loadStateDict({ count }) {
      this.count = count;
    },
  };

  const kinds = {
    map: () => ({ length, get: sample }),
    asyncMap: () => ({
      length,
      async get(item, context) {
        const result = sample(item, context);
        if (faults[item] === 'never') await new Promise(() => {});
        while (faults[item] === 'gate' && Atomics.load(gate, 0) === 0) await sleep(2);
        return result;
      },
    }),
    statefulMap: () => ({
      ...counter,
      length,
      get(item, context) {
        return sample(item, context, this.count++);
      },
    }),
    stream: () => ({
      *[Symbol.iterator](context) {
        for (const item of share) yield sample(item, context);
      },
    }),
    unshardedStream: () => ({
      *[Symbol.iterator](context) {
        for (let item = 0; item < length; item++) yield sample(item, context);
      },
    }),
    statefulStream: () => ({
      ...counter,
      *[Symbol.iterator](context) {
        while (this.count < share.length) yield sample(share[this.count++], context);
        this.count = 0;
      },
    }),
    neverRewinds: () => ({
      ...counter,
      *[Symbol.iterator](context) {
        while (this.count < share.length) yield sample(share[this.count++], context);
      },
    }),
    // Starts from 0 unless a state was just loaded, so its state after an epoch is the end of that one.
    restartingAsyncStream: () => ({
      ...counter,
      start: 0,
      loadStateDict({ count }) {
        this.count = this.start = count;
      },
      async *[Symbol.asyncIterator](context) {
        [this.count, this.start] = [this.start, 0];
        while (this.count < share.length) yield sample(share[this.count++], context);
      },
    }),
    statefulIterator: () => ({
      [Symbol.iterator]: (context) => ({
        ...counter,
        next() {
          if (this.count >= share.length) return { done: true };
          return { done: false, value: sample(share[this.count++], context) };
        },
      }),
    }),
    structured: () => {
      const kept = new Float32Array([0.5, 1.5, 2.5]);
      return {
        length,
        get: (item) => ({
          image: rl.full([2, 2], item).t(),
          kept: kept.subarray(1),
          live: rl.full([2], item, { dtype: 'int16' }).data,
          label: BigInt(item),
          tags: [`item ${item}`, item % 2 === 0],
        }),
      };
    },
    tensors: () => new rl.data.TensorDataset(args.rows),
    randomSubset: () => new rl.data.Subset(new rl.data.TensorDataset(rl.randn(6)), [5, 0, 3, 1]),
    instances: () => {
      class Example {
        image = rl.tensor([1, 2]);
      }
      return [new Example()];
    },
    unsendable: () => ({ length, get: (item) => (item === 1 ? () => item : item) }),
    failsInWorkers: () => {
      if (numWorkers > 1) throw new Error('no database here');
      return kinds.map();
    },
  };
  return kinds[kind]();
}
