// Functions that are not plain ops, and what the ops' small samples cannot show.
const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const F = rl.nn.functional;
const check = (name, body) =>
  test(name, () =>
    expectNoLeak(() => {
      rl.manualSeed(5);
      body();
    }),
  );
const wide = (values) => rl.tensor(values, { dtype: 'float64' });

check('tensordot agrees with einsum', () => {
  const [a, b] = [rl.randn([2, 3, 4]), rl.randn([3, 4, 2])];
  for (const [dims, equation] of [
    [undefined, 'ijk,jkl->il'],
    [0, 'ijk,lmn->ijklmn'],
    [
      {
        dims: [
          [-1, 0],
          [1, 2],
        ],
      },
      'ijk,lki->jl',
    ],
    [rl.tensor([[1n], [0n]]), 'ijk,jlm->iklm'],
  ]) {
    const [got, expected] = [rl.tensordot(a, b, dims), rl.einsum(equation, a, b)];
    expect(got.shape).toEqual(expected.shape);
    expectClose(got, expected.flatten().tolist());
  }
  expectError(() => rl.tensordot(a, b, 1), 'SHAPE', /differ in size/);
  expectError(() => rl.tensordot(a, b, 4), 'INVALID_ARGUMENT', /dims/);
});

check('uniqueConsecutive merges only neighbours', () => {
  const results = rl
    .tensor([1n, 1n, 2n, 1n])
    .uniqueConsecutive({ returnInverse: true, returnCounts: true });
  expect(results.map((t) => t.tolist())).toEqual([
    [1, 2, 1],
    [0, 0, 1, 2],
    [2, 1, 1],
  ]);
  expect(
    rl
      .uniqueConsecutive(
        rl.tensor([
          [3, 3, 3],
          [2, 2, 0],
        ]),
        { dim: 1 },
      )
      .tolist(),
  ).toEqual([
    [3, 3],
    [2, 0],
  ]);
});

check('broadcastShapes', () => {
  expect(rl.broadcastShapes([2, 1], 3, [0, 1, 1])).toEqual([0, 2, 3]);
  expect(rl.broadcastShapes()).toEqual([]);
  expectError(() => rl.broadcastShapes([2], [3]), 'SHAPE', /broadcast/);
});

test('finfo has the limits of IEEE 754', () => {
  expect(rl.finfo('float64')).toMatchObject({
    bits: 64,
    eps: Number.EPSILON,
    max: Number.MAX_VALUE,
    resolution: 1e-15,
  });
  expect(rl.finfo('float16')).toMatchObject({ min: -65504, tiny: 2 ** -14, resolution: 1e-3 });
  expect(rl.finfo('bfloat16')).toMatchObject({ eps: 2 ** -7, resolution: 1e-2 });
  expect(rl.finfo('complex64')).toEqual(rl.finfo());
  expect(rl.finfo().max).toBe(3.4028234663852886e38);
  expectError(() => rl.finfo('int32'), 'DTYPE', /not a float/);
});

check('special functions keep their digits in float64, far into the tails', () => {
  const exact = { rtol: 1e-12, atol: 0 };
  const tails = [1e-300, 1e-40, 1e-5, 0.3, 0.4999];
  expectClose(rl.special.ndtr(rl.special.ndtri(wide(tails))), tails, exact);
  expectClose(wide(tails).erfinv().erf(), tails, exact);
  expectClose(wide([1, 0.5]).digamma(), [-0.5772156649015329, -1.9635100260214235], exact);
  expectClose(
    rl.special.polygamma(1, wide([1, 0.5, -0.5])),
    [Math.PI ** 2 / 6, Math.PI ** 2 / 2, Math.PI ** 2 / 2 + 4],
    exact,
  );
  // The two series of the Bessel functions meet at 20.
  for (const bessel of [rl.special.i0e, rl.special.i1e])
    expectClose(bessel(wide([20 - 1e-13])), bessel(wide([20])).tolist(), exact);
});

check('gridSample reads and spreads over many points and channels', () => {
  const image = rl.randn([2, 19, 13, 23], { dtype: 'float64', requiresGrad: true });
  const mirror = wide([
    [-1, 0, 0],
    [0, 1, 0],
  ]).expand(2, 2, 3);
  const weights = rl.randnLike(image);
  const output = F.gridSample(image, F.affineGrid(mirror, image.shape), 'bicubic');
  output.backward(weights);
  expect(output.allclose(image.flip(3))).toBe(true);
  expect(image.grad.allclose(weights.flip(3))).toBe(true);
});

check('cdist has a finite gradient where rows agree, by either method', () => {
  for (const rows of [5, 30]) {
    const x = rl.randint(9, [rows, 3]).double().requiresGrad_();
    const distances = rl.cdist(x, x);
    const direct = x.unsqueeze(1).sub(x).norm(2, -1);
    expect(distances.allclose(direct)).toBe(true);
    const [got, expected] = [distances, direct].map((d) => rl.autograd.grad(d.sum(), [x])[0]);
    expect(got.allclose(expected)).toBe(true);
  }
});

check('a product has its gradient at zeros', () => {
  const src = rl.tensor([0, 2, 3, 0, 0, 5], { requiresGrad: true });
  rl.ones([2])
    .scatterReduce(0, rl.tensor([0n, 0n, 0n, 1n, 1n, 1n]), src, 'prod')
    .sum()
    .backward();
  expectClose(src.grad, [6, 0, 0, 0, 0, 0]);
});
