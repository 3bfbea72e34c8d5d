// A model, a training loop and a canvas round trip as a user would write them. Only compiled.
import * as rl from 'rushlight';

const { nn, optim, data } = rl;
const F = nn.functional;

class Block extends nn.Module {
  norm = new nn.LayerNorm(32);
  attn = new nn.ModuleDict({ qkv: new nn.Linear(32, 96), out: new nn.Linear(32, 32) });

  override forward(x: rl.Tensor): rl.Tensor {
    const [q, k, v] = this.attn.get('qkv').forward(this.norm.forward(x)).chunk(3, -1);
    const mixed = F.scaledDotProductAttention(q, k, v, { isCausal: true });
    return x.add(F.linear(mixed, this.attn.get('out').weight));
  }
}

class Model extends nn.Module {
  embedding = new nn.Embedding(100, 32);
  blocks = new nn.ModuleList([new Block(), new Block()]);

  override forward(ids: rl.Tensor): rl.Tensor {
    let x = this.embedding.forward(ids);
    for (const block of this.blocks) x = block.forward(x);
    return F.linear(x, this.embedding.weight);
  }
}

export async function train(ids: rl.Tensor, targets: rl.Tensor): Promise<string[]> {
  const model = new Model();
  const optimizer = new optim.AdamW(model.parameters(), { lr: 1e-3 });
  const loader = new data.DataLoader(new data.TensorDataset(ids, targets), { batchSize: 8 });
  let total = 0;
  for await (const [x, y] of loader) {
    total += rl.scope(() => {
      optimizer.zeroGrad();
      const loss = F.crossEntropy(model.forward(x).flatten(0, 1), y.flatten());
      loss.backward();
      nn.utils.clipGradNorm_(model.parameters(), 1);
      optimizer.step();
      return loss.item();
    });
  }
  const { values } = rl.noGrad(() => model.forward(ids).flatten().topk(3));
  const copy: Float32Array = values.toTypedArray();
  const scores: number[] = values.tolist();
  const first = values.dataAs('float32')[0] + 1;
  // @ts-expect-error The elements of int64 are bigints.
  ids.dataAs('int64')[0] + 1;
  return values
    .tolist<number[]>()
    .map((x, i) => (x + copy[i] + scores[i] + first + total).toFixed());
}

export function invert(context: CanvasRenderingContext2D): void {
  const image = context.getImageData(0, 0, 64, 64);
  const pixels = rl.tensor(image.data, { shape: [64, 64, 4] });
  const bytes: Uint8Array = pixels.float().neg().add(255).byte().toTypedArray();
  context.putImageData(new ImageData(new Uint8ClampedArray(bytes), 64, 64), 0, 0);
  pixels.dataAs('uint8').set(image.data);
  image.data.set(pixels.toTypedArray<Uint8Array>());
}

// What compiled before `toTypedArray` had a type parameter.
export const earlier = (t: rl.Tensor): [rl.DataArray, Float32Array, number] => [
  t.toTypedArray(),
  t.toTypedArray() as Float32Array,
  t.toTypedArray().length,
];
