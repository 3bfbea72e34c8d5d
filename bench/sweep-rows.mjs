// @ts-check
// The sweep's calls. Each is JavaScript that becomes Python by the rules of `toPython`.

/** What the calls may name. Floats that come from `randn` or `rand` get gradients. */
export const INPUTS = {
  x: 'rl.randn(512, 512)',
  y: 'rl.randn(512, 512)',
  z: 'rl.randn(512, 512)',
  p: 'rl.rand(512, 512).mul(0.9).add(0.05)',
  q: 'rl.rand(512, 512).add(0.5)',
  row: 'rl.randn(512)',
  column: 'rl.randn(512, 1)',
  vocabulary: 'rl.randn(50257)',
  stack: 'rl.randn(32, 64, 64)',
  heads: 'rl.randn(1, 4, 1024, 64)',
  shortHeads: 'rl.randn(64, 4, 18, 16)',
  oneQuery: 'rl.randn(1, 12, 1, 64)',
  byTime: 'rl.randn(1, 1024, 12, 64).transpose(1, 2)',
  images: 'rl.randn(8, 32, 32, 32)',
  small: 'rl.randn(32, 64, 8, 8)',
  code: 'rl.randn(32, 64, 1, 1)',
  sound: 'rl.randn(8, 32, 1024)',
  channel: 'rl.randn(32)',
  w1: 'rl.randn(64, 32, 1, 1)',
  w3: 'rl.randn(32, 32, 3, 3)',
  w4: 'rl.randn(64, 64, 4, 4)',
  w5: 'rl.randn(32, 32, 5)',
  depthwise: 'rl.randn(32, 1, 3, 3)',
  d: 'rl.randn(256, 256).double()',
  e: 'rl.rand(256, 256).double().add(0.5)',
  mask: 'rl.randn(512, 512).gt(0)',
  other: 'rl.randn(512, 512).gt(0)',
  labels: 'rl.randint(512, [512])',
  order: 'rl.randperm(512)',
  index: 'rl.randint(512, [512, 512])',
  i: 'rl.randint(1, 1000, [512, 512]).int()',
  j: 'rl.randint(1, 1000, [512, 512]).int()',
  l: 'rl.randint(1, 1000, [512, 512])',
  pixels: 'rl.randint(256, [512, 512]).byte()',
};

/** @type {(text: string) => string[]} */
const calls = (text) => text.trim().split(/\s*[;\n]\s*/);

/** @type {(pattern: string, names: string) => string[]} */
const each = (pattern, names) => names.split(/\s+/).map((name) => pattern.replace('$', name));

export const FAMILIES = {
  Arithmetic: [
    ...each('x.$()', 'abs neg sign ceil floor round trunc frac square reciprocal nanToNum'),
    ...each('x.$(q)', 'add sub mul div maximum minimum fmod remainder'),
    ...calls(`x.add(row); x.mul(column); x.mul(2); x.t().add(y); x.addcmul(y, z); x.addcdiv(y, q)
      x.lerp(y, 0.3); x.clamp(-1, 1); x.div(q, {roundingMode: 'floor'}); rl.where(mask, x, y)
      x.maskedFill(mask, 0)`),
  ],
  Comparisons: [
    ...each('x.$(y)', 'eq lt isclose'),
    ...each('x.$()', 'isnan isinf isfinite'),
    ...calls('mask.logicalAnd(other); mask.logicalNot(); mask.any(1); mask.all(); mask.sum()'),
  ],
  Functions: [
    ...each('x.$()', 'exp exp2 expm1 erf sin cos tan atan sinh cosh tanh'),
    ...each('p.$()', 'log log2 log10 log1p sqrt rsqrt asin acos atanh'),
    ...calls('q.pow(x); q.pow(1.7); x.pow(3); x.atan2(y); x.logaddexp(y)'),
  ],
  Activations: [
    ...each(
      'F.$(x)',
      `relu relu6 leakyRelu elu selu gelu glu silu mish sigmoid logsigmoid softplus hardtanh
       hardsigmoid hardswish dropout`,
    ),
    ...calls("F.gelu(x, {approximate: 'tanh'}); x.softmax(1); x.softmax(0); x.logSoftmax(1)"),
  ],
  Reductions: [
    ...each('x.$(1)', 'sum mean amax max argmax var logsumexp cumsum'),
    ...each('x.$(0)', 'sum amin min std cumsum'),
    ...each('x.$()', 'sum max argmin norm countNonzero'),
    ...calls('q.prod(1); q.cumprod(1); x.norm(1, 1); F.normalize(x)'),
  ],
  Sorting: calls(`x.sort(1); x.argsort(1); x.median(1); x.topk(5); vocabulary.topk(50)
    rl.searchsorted(labels, index); index.flatten().bincount(); p.multinomial(1)`),
  Indexing: calls(`x.gather(1, index); x.scatter(1, index, y); x.scatterAdd(1, index, y)
    x.indexSelect(0, labels); x.indexSelect(1, labels); x.indexAdd(0, labels, y)
    x.indexCopy(0, order, y); x.indexFill(0, labels, 0); x.take(index); x.maskedSelect(mask)
    mask.argwhere(); x.tril(); F.embedding(labels, x); F.oneHot(labels, 512)`),
  Copies: calls(`x.clone(); x.t().contiguous(); images.permute(0, 2, 3, 1).contiguous()
    rl.cat([x, y], 1); rl.stack([x, y], 2); x.flip(0); x.flip(1); x.roll([7], [1]); x.repeat(2, 2)
    x.repeatInterleave(2, 0); x.repeatInterleave(2, 1); F.pad(images, [2, 2, 2, 2])
    F.pad(images, [2, 2, 2, 2], 'reflect'); F.pad(images, [2, 2, 2, 2], 'replicate')
    F.pad(images, [2, 2, 2, 2], 'circular')`),
  Creation: calls(`rl.zeros(512, 512); rl.eye(512); rl.arange(262144); rl.linspace(0, 1, 262144)
    rl.rand(512, 512); rl.randn(512, 512); rl.randint(9, [512, 512]); rl.randperm(65536)
    p.detach().bernoulli()`),
  Products: calls(`x.matmul(y); F.linear(x, y, row); x.mv(row); row.outer(row); stack.bmm(stack)
    vocabulary.dot(vocabulary); F.scaledDotProductAttention(heads, heads, heads)
    F.scaledDotProductAttention(heads, heads, heads, {isCausal: true})
    F.scaledDotProductAttention(shortHeads, shortHeads, shortHeads)
    F.scaledDotProductAttention(oneQuery, byTime, byTime)`),
  Convolutions: calls(`F.conv2d(images, w1); F.conv2d(images, w3, channel, 1, 1)
    F.conv2d(images, w3, null, 2, 1); F.conv2d(images, depthwise, null, 1, 1, 1, 32)
    F.conv2d(small, w4, null, 2, 1); F.convTranspose2d(small, w4, null, 2, 1)
    F.convTranspose2d(code, w4); F.conv1d(sound, w5)`),
  'Norms and resampling': calls(`F.layerNorm(x, [512], row, row); F.rmsNorm(x, [512], row)
    F.batchNorm(images, null, null, channel, channel, true); F.groupNorm(images, 8, channel, channel)
    F.instanceNorm(images); F.maxPool2d(images, 2); F.maxPool2d(images, 3, 2, 1)
    F.avgPool2d(images, 2); F.adaptiveAvgPool2d(images, 1); F.interpolate(images, [64, 64])
    F.interpolate(images, [64, 64], {mode: 'bilinear'})`),
  Losses: [
    ...each('F.$(x, y)', 'mseLoss l1Loss smoothL1Loss huberLoss cosineSimilarity'),
    ...calls(`F.crossEntropy(x, labels); F.nllLoss(x, labels); F.binaryCrossEntropy(p, p.detach())
      F.binaryCrossEntropyWithLogits(x, p); F.klDiv(x, p, {reduction: 'sum'})`),
  ],
  float64: [
    ...each('d.$(e)', 'add mul div matmul'),
    ...each('e.$()', 'exp log tanh sigmoid sqrt sum float'),
    ...calls('d.softmax(1); x.double()'),
  ],
  Integers: [
    ...each('i.$(j)', 'add mul eq bitwiseAnd maximum remainder'),
    ...each('l.$(index)', 'add mul lt'),
    ...calls(`i.sum(); l.sum(); l.max(); i.long(); i.float(); l.float(); l.int(); x.long(); x.int()
      pixels.float(); p.mul(255).byte(); mask.float(); mask.long(); pixels.add(pixels)`),
  ],
};

/** @param {string} call */
export const toPython = (call) =>
  call
    .replace(/\b([a-z]\w*)/g, (name) =>
      name.replace(/(?<=[a-z\d])[A-Z]/g, (c) => `_${c.toLowerCase()}`),
    )
    .replace(/\brl\./g, 'torch.')
    .replace(/\{(\w+): ([^}]+)\}/g, '$1=$2')
    .replace(/\btrue\b/g, 'True')
    .replace(/\bnull\b/g, 'None');
