import * as rl from 'rushlight';
import * as onnx from 'rushlight/onnx';

const { nn, optim, data, profiler, debug } = rl;
const F = nn.functional;

class Net extends nn.Module {
  body = new nn.Sequential(
    new nn.Conv2d(1, 16, 3, { padding: 1 }),
    new nn.ReLU(),
    new nn.Flatten(),
  );
  head = new nn.Linear(16 * 28 * 28, 10);
  scale = new nn.Parameter(rl.ones(1));

  override forward(x: rl.Tensor): rl.Tensor {
    return this.head.forward(this.body.forward(x)).mul(this.scale);
  }
}

export async function main(): Promise<number[]> {
  await rl.init({ threads: 1 });
  const model = new Net();
  const adam = new optim.Adam(model.parameters(), { lr: 1e-3 });
  const schedule = new optim.lrScheduler.StepLR(adam, { stepSize: 1 });
  const dataset = new data.TensorDataset(rl.randn([8, 1, 28, 28]), rl.randint(0, 10, [8]));
  const loader = new data.DataLoader(dataset, { batchSize: 4, shuffle: true });
  const losses: number[] = [];
  for await (const [x, y] of loader) {
    adam.zeroGrad();
    const loss = F.crossEntropy(model.forward(x), y);
    loss.backward();
    adam.step();
    losses.push(loss.item());
  }
  schedule.step();
  const state = { model: model.stateDict(), adam: adam.stateDict(), loader: loader.stateDict() };
  await rl.save(state, 'run.safetensors');
  const saved = await rl.load<typeof state>('run.safetensors');
  model.loadStateDict(saved.model);
  adam.loadStateDict(saved.adam);
  loader.loadStateDict(saved.loader);

  const x = rl.scope(() => rl.arange(6).reshape(2, 3).to('float32'));
  const { values, indices } = x.max({ dim: 1, keepdim: true });
  const shared: boolean = rl.sharesMemory(x.index(':', '::-1'), x.data);
  const table: string = profiler
    .profile(() => debug.sanitize(() => x.sum(1)))
    .keyAverages()
    .table();
  return [...losses, ...values.shape, indices.ndim, table.length, Number(shared)];
}

export function mistakes(x: rl.Tensor): void {
  // @ts-expect-error The option is keepdim.
  x.sum({ keepDims: true });
  // @ts-expect-error There is no such dtype.
  x.to('float8');
  // @ts-expect-error The option is lr.
  new optim.SGD([x], { learningRate: 1 });
}

export async function loadOnnx(path: string): Promise<rl.nn.Module> {
  return onnx.load(path);
}
