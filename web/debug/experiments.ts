// The failures that the page brings about, and the reading of files: all that it asks of the library.
import * as rl from 'rushlight';

const { nn, debug } = rl;
const F = nn.functional;

export interface Overflow {
  /** The gradient of x with the sanitizer off. */
  unchecked: number[];
  report: Pick<
    rl.NumericsError,
    'message' | 'kind' | 'op' | 'phase' | 'index' | 'value' | 'forwardStack'
  > | null;
}

export function overflow(gradient: number, weight: number): Overflow {
  // #region overflow
  function normalizeAndBack() {
    const x = rl.zeros([4, 1], { requiresGrad: true });
    const y = F.batchNorm(x, null, null, {
      weight: rl.tensor([weight]),
      training: true,
    });
    y.backward(rl.tensor([[gradient], [-gradient], [0], [0]]));
    return x.grad;
  }
  // #endregion

  const unchecked = normalizeAndBack()?.flatten().tolist() as number[];
  try {
    // #region overflow
    debug.sanitize(normalizeAndBack); // throws a NumericsError
    // #endregion
    return { unchecked, report: null };
  } catch (error) {
    if (!(error instanceof rl.NumericsError)) throw error;
    const { message, kind, op, phase, index, value, forwardStack } = error;
    return { unchecked, report: { message, kind, op, phase, index, value, forwardStack } };
  }
}

/** Takes a training step, and returns its loss and what must stay alive to be in a dump. */
function takeStep() {
  rl.manualSeed(0);
  const model = new nn.Sequential(new nn.Linear(8, 16), new nn.ReLU(), new nn.Linear(16, 3));
  const inputs = Object.assign(rl.randn(4, 8), { name: 'inputs' });
  const labels = Object.assign(rl.tensor([0n, 2n, 1n, 2n]), { name: 'labels' });
  const loss = Object.assign(F.crossEntropy(model.forward(inputs), labels), { name: 'loss' });
  loss.backward();
  for (const [name, parameter] of model.namedParameters()) parameter.name = name;
  return { model, inputs, labels, loss };
}

// Each core takes one step, whose tensors its dump then lists.
let lastStep: ReturnType<typeof takeStep> | undefined;

export function crash(kind: rl.debug.CrashKind) {
  lastStep ??= rl.scope(takeStep);
  // #region crash
  try {
    debug.crash({ kind });
  } catch (error) {
    if (!(error instanceof rl.CrashError)) throw error;
    return { message: error.message, dump: error.coreDump() };
  }
  // #endregion
  throw new Error('the core did not crash');
}

/** Returns the loss of a step on the fresh core. */
export async function recover(): Promise<number> {
  // #region crash
  await rl.reset(); // a fresh core; older tensors are gone
  // #endregion
  lastStep = rl.scope(takeStep);
  return Number(lastStep.loss.item());
}

export async function readDump(file: Blob): Promise<rl.debug.CoreDump> {
  // #region inspect
  // Frames, recent ops and tensors. Nothing in it is run.
  const dump = debug.readCoreDump(await file.arrayBuffer());
  // #endregion
  return dump;
}

export async function readWeights(file: Blob): Promise<unknown> {
  await rl.init({ threads: 1 });
  // #region inspect
  // The format is read from the content, not the name.
  const weights = await rl.load(file, { widen: false });
  // #endregion
  return weights;
}
