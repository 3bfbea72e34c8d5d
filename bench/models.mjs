// @ts-check
// Whole training steps, as users write them. bench/python/models.py has the same ones.

/** @typedef {import('../dist/types/index.js').Tensor} Tensor */
/** @typedef {import('../dist/types/index.js').nn.Module} Module */
/** @typedef {{parts: Module[], step: () => void}} Training */

/**
 * @param {import('./host.mjs').Rushlight} rl
 * @returns {Record<string, {name: string, make: () => Training}>}
 */
export function trainingSteps(rl) {
  const { nn } = rl;
  const F = nn.functional;

  /**
   * @param {Module[]} parts
   * @param {() => Tensor} loss
   */
  function withAdam(parts, loss) {
    const optimizer = new rl.optim.Adam(
      parts.flatMap((part) => [...part.parameters()]),
      { lr: 1e-4 },
    );
    const step = () =>
      rl.scope(() => {
        optimizer.zeroGrad();
        loss().backward();
        optimizer.step();
      });
    return { parts, step };
  }

  /** @param {...number} sizes */
  function mlp(...sizes) {
    const layers = sizes
      .slice(1)
      .flatMap((size, i) => [new nn.Linear(sizes[i], size), new nn.ReLU()]);
    return new nn.Sequential(...layers.slice(0, -1));
  }

  function gpt() {
    const [batch, time, width, heads, words] = [12, 64, 128, 4, 65];
    const [embed, place] = [new nn.Embedding(words, width), new nn.Embedding(time, width)];
    const blocks = Array.from({ length: 4 }, () => ({
      mix: new nn.Sequential(new nn.LayerNorm(width), new nn.Linear(width, 3 * width)),
      project: new nn.Linear(width, width),
      feed: new nn.Sequential(
        new nn.LayerNorm(width),
        new nn.Linear(width, 4 * width),
        new nn.GELU(),
        new nn.Linear(4 * width, width),
      ),
    }));
    const head = new nn.Sequential(new nn.LayerNorm(width), new nn.Linear(width, words));
    const [tokens, next] = [rl.randint(words, [batch, time]), rl.randint(words, [batch * time])];
    return withAdam([embed, place, head, ...blocks.flatMap(Object.values)], () => {
      let x = embed.forward(tokens).add(place.forward(rl.arange(time)));
      for (const { mix, project, feed } of blocks) {
        /** @type {Tensor} */
        const mixed = mix.forward(x);
        const [q, k, v] = mixed
          .split(width, 2)
          .map((t) => t.view(batch, time, heads, -1).transpose(1, 2));
        const attended = F.scaledDotProductAttention(q, k, v, { isCausal: true });
        x = x.add(project.forward(attended.transpose(1, 2).reshape(batch, time, width)));
        x = x.add(feed.forward(x));
      }
      return F.crossEntropy(head.forward(x).view(-1, words), next);
    });
  }

  /** @param {new (inputSize: number, hiddenSize: number, numLayers: number) => Module} Kind */
  function recurrent(Kind) {
    const [time, batch, width, words] = [35, 20, 128, 256];
    const [embed, core, head] = [
      new nn.Embedding(words, width),
      new Kind(width, width, 2),
      new nn.Linear(width, words),
    ];
    const [tokens, next] = [rl.randint(words, [time, batch]), rl.randint(words, [time * batch])];
    return withAdam([embed, core, head], () =>
      F.crossEntropy(head.forward(core.forward(embed.forward(tokens))[0]).view(-1, words), next),
    );
  }

  /** @param {boolean} normalizes */
  const critic = (normalizes) =>
    new nn.Sequential(
      ...[3, 32, 64].flatMap((from, i) => [
        new nn.Conv2d(from, 32 << i, 4, 2, 1),
        ...(normalizes && i ? [new nn.BatchNorm2d(32 << i)] : []),
        new nn.LeakyReLU(0.2),
      ]),
      new nn.Conv2d(128, 1, 4),
    );

  function dcgan() {
    const generator = new nn.Sequential(
      ...[100, 128, 64].flatMap((from, i) => [
        new nn.ConvTranspose2d(from, 128 >> i, 4, i ? 2 : 1, i ? 1 : 0),
        new nn.BatchNorm2d(128 >> i),
        new nn.ReLU(),
      ]),
      new nn.ConvTranspose2d(32, 3, 4, 2, 1),
      new nn.Tanh(),
    );
    const judge = critic(true);
    const real = rl.randn(32, 3, 32, 32);
    let fake = real;
    /** @type {(images: Tensor, label: number) => Tensor} */
    const loss = (images, label) =>
      F.binaryCrossEntropyWithLogits(
        judge.forward(images).view(-1),
        rl.full([32], label, { dtype: 'float32' }),
      );
    const turns = [
      withAdam([judge], () => loss(real, 1).add(loss(fake.detach(), 0))),
      withAdam([generator], () => loss(fake, 1)),
    ];
    const step = () =>
      rl.scope(() => {
        fake = generator.forward(rl.randn(32, 100, 1, 1));
        for (const turn of turns) turn.step();
      });
    return { parts: [generator, judge], step };
  }

  function penalty() {
    const judge = critic(false);
    const [real, fake] = [rl.randn(16, 3, 32, 32), rl.randn(16, 3, 32, 32)];
    return withAdam([judge], () => {
      const between = real.lerp(fake, rl.rand(16, 1, 1, 1)).requiresGrad_();
      const [slope] = rl.autograd.grad(judge.forward(between).sum(), [between], {
        createGraph: true,
      });
      const excess = slope.flatten(1).norm(2, 1).sub(1).square().mean();
      return judge.forward(fake).mean().sub(judge.forward(real).mean()).add(excess.mul(10));
    });
  }

  function vae() {
    const [encoder, decoder] = [mlp(784, 400, 40), mlp(20, 400, 784)];
    const x = rl.rand(128, 784);
    return withAdam([encoder, decoder], () => {
      const [mean, logVariance] = encoder.forward(x).chunk(2, 1);
      const code = mean.add(logVariance.mul(0.5).exp().mul(rl.randnLike(mean)));
      const divergence = logVariance
        .add(1)
        .sub(mean.square())
        .sub(logVariance.exp())
        .sum()
        .mul(-0.5);
      return F.binaryCrossEntropy(decoder.forward(code).sigmoid(), x, { reduction: 'sum' }).add(
        divergence,
      );
    });
  }

  function unet() {
    /** @type {(from: number, to: number) => Module} */
    const half = (from, to) =>
      new nn.Sequential(new nn.GroupNorm(8, from), new nn.SiLU(), new nn.Conv2d(from, to, 3, 1, 1));
    const blocks = [
      [32, 32],
      [32, 64],
      [96, 32],
    ].map(([from, to]) => [
      half(from, to),
      new nn.Linear(64, to),
      half(to, to),
      new nn.Conv2d(from, to, 1),
    ]);
    const [clock, enter, down, leave] = [
      mlp(1, 64, 64),
      new nn.Conv2d(3, 32, 3, 1, 1),
      new nn.Conv2d(32, 32, 3, 2, 1),
      half(32, 3),
    ];
    const images = rl.randn(8, 3, 32, 32);
    /** @type {(block: Module[], x: Tensor, t: Tensor) => Tensor} */
    const residual = ([first, timed, second, skip], x, t) =>
      second.forward(first.forward(x).add(timed.forward(t).view(8, -1, 1, 1))).add(skip.forward(x));
    return withAdam([clock, enter, down, leave, ...blocks.flat()], () => {
      const [noise, t] = [rl.randnLike(images), clock.forward(rl.rand(8, 1))];
      const top = residual(blocks[0], enter.forward(images.add(noise)), t);
      const bottom = residual(blocks[1], down.forward(top), t);
      const joined = rl.cat([top, F.interpolate(bottom, { scaleFactor: 2 })], 1);
      return F.mseLoss(leave.forward(residual(blocks[2], joined, t)), noise);
    });
  }

  function mobilenet() {
    /** @type {(from: number, to: number, kernel: number, stride?: number, groups?: number) => Module[]} */
    const conv = (from, to, kernel, stride = 1, groups = 1) => [
      new nn.Conv2d(from, to, kernel, stride, kernel >> 1, { groups, bias: false }),
      new nn.BatchNorm2d(to),
    ];
    const widths = [16, 24, 24, 32, 32, 64, 64];
    const blocks = widths.slice(1).map((to, i) => {
      const [from, wide] = [widths[i], 6 * widths[i]];
      return new nn.Sequential(
        ...conv(from, wide, 1),
        new nn.ReLU6(),
        ...conv(wide, wide, 3, from === to ? 1 : 2, wide),
        new nn.ReLU6(),
        ...conv(wide, to, 1),
      );
    });
    const [stem, head] = [new nn.Sequential(...conv(3, 16, 3, 2), new nn.ReLU6()), mlp(64, 10)];
    const [images, labels] = [rl.randn(16, 3, 64, 64), rl.randint(10, [16])];
    return withAdam([stem, head, ...blocks], () => {
      let x = stem.forward(images);
      for (const [i, block] of blocks.entries())
        x = i % 2 ? x.add(block.forward(x)) : block.forward(x);
      return F.crossEntropy(head.forward(x.mean([2, 3])), labels);
    });
  }

  function policy() {
    const [actor, judge] = [mlp(8, 64, 64, 4), mlp(8, 64, 64, 1)];
    const [states, actions, returns] = [rl.randn(64, 8), rl.randint(4, [64, 1]), rl.randn(64, 1)];
    return withAdam([actor, judge], () => {
      const ratio = actor.forward(states).logSoftmax(1).gather(1, actions).add(1.4).exp();
      const gain = rl.minimum(ratio.mul(returns), ratio.clamp(0.8, 1.2).mul(returns));
      return F.mseLoss(judge.forward(states), returns).sub(gain.mean());
    });
  }

  return {
    gpt: { name: 'GPT, 4 layers, 128 wide, 12x64 tokens', make: gpt },
    lstm: { name: 'LSTM, 2 layers, 128 wide, 35x20 tokens', make: () => recurrent(nn.LSTM) },
    gru: { name: 'GRU, the same sizes', make: () => recurrent(nn.GRU) },
    dcgan: { name: 'DCGAN, 32x32, batch 32', make: dcgan },
    penalty: {
      name: 'A convolutional critic with a gradient penalty, 32x32, batch 16',
      make: penalty,
    },
    vae: { name: 'VAE, 784-400-20, batch 128', make: vae },
    unet: { name: 'Diffusion U-Net, 32x32, batch 8', make: unet },
    mobilenet: { name: 'MobileNet, 6 blocks, 64x64, batch 16', make: mobilenet },
    policy: { name: 'PPO policy and value networks, 64 wide, batch 64', make: policy },
  };
}
