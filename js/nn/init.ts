// Ways to fill weights. Each works in place, unseen by autograd, and returns its tensor.
import { noGrad } from '../autograd/mode';
import * as rl from '../generated/functions';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, REQUIRED } from '../runtime/options';
import type { Generator } from '../runtime/random';
import { scope } from '../runtime/scope';
import { checkTensor, type Tensor } from '../tensor/tensor';
import type { Arguments } from './layer';
import { isUnloaded } from './unloaded';

/** What follows a layer, which decides how its weights should be scaled. */
export type Nonlinearity =
  | 'linear'
  | 'conv1d'
  | 'conv2d'
  | 'conv3d'
  | 'conv_transpose1d'
  | 'conv_transpose2d'
  | 'conv_transpose3d'
  | 'sigmoid'
  | 'tanh'
  | 'relu'
  | 'leaky_relu'
  | 'selu';

type Initializer<Settings, Order extends unknown[]> = <T extends Tensor>(
  tensor: T,
  ...args: Arguments<Settings, Order>
) => T;
type Random<Settings, Order extends unknown[]> = Initializer<
  Settings & { generator?: Generator | null },
  [...Order, 'generator']
>;
type Kaiming = Random<
  { a?: number; mode?: 'fan_in' | 'fan_out'; nonlinearity?: Nonlinearity },
  ['a', 'mode', 'nonlinearity']
>;

function initializer<Settings extends object>(
  subject: string,
  defaults: Settings,
  fill: (tensor: Tensor, settings: Settings, subject: string) => unknown,
) {
  return <T extends Tensor>(tensor: T, ...args: unknown[]): T => {
    checkTensor(subject, 'tensor', tensor);
    const settings = bindArguments(subject, args, defaults);
    if (!isUnloaded(tensor)) scope(() => void noGrad(() => fill(tensor, settings, subject)));
    return tensor;
  };
}

const GENERATOR = { generator: null as Generator | null };

function fans(subject: string, { shape }: Tensor): [fanIn: number, fanOut: number] {
  if (shape.length < 2)
    throw new RushlightError(
      'SHAPE',
      `${subject}: needs at least 2 dimensions, not shape ${show(shape)}`,
    );
  const field = shape.slice(2).reduce((product, size) => product * size, 1);
  return [shape[1] * field, shape[0] * field];
}

// Values around zero whose standard deviation is gain / sqrt(fan).
function spread(
  subject: string,
  tensor: Tensor,
  gain: number,
  fan: number,
  generator: Generator | null,
): void {
  if (tensor.numel() === 0) return;
  const std = gain / Math.sqrt(fan);
  if (subject.endsWith('Normal_')) tensor.normal_(0, std, { generator });
  else tensor.uniform_(-Math.sqrt(3) * std, Math.sqrt(3) * std, { generator });
}

const xavier = (name: string) =>
  initializer(name, { gain: 1, ...GENERATOR }, (tensor, { gain, generator }) => {
    const [fanIn, fanOut] = fans(name, tensor);
    spread(name, tensor, gain, (fanIn + fanOut) / 2, generator);
  });

const kaiming = (name: string) =>
  initializer(
    name,
    { a: 0, mode: 'fan_in', nonlinearity: 'leaky_relu' as Nonlinearity, ...GENERATOR },
    (tensor, { a, mode, nonlinearity, generator }) => {
      const fan = fans(name, tensor)[['fan_in', 'fan_out'].indexOf(mode)];
      if (fan === undefined)
        throw invalid(`${name}: mode must be 'fan_in' or 'fan_out', not ${show(mode)}`);
      spread(name, tensor, calculateGain(nonlinearity, a), fan, generator);
    },
  );

/** The gain that suits a nonlinearity. `param` is the slope of 'leaky_relu'. */
export function calculateGain(
  nonlinearity: Nonlinearity,
  param?: number | null | { param?: number | null },
): number {
  const slope = bindArguments('calculateGain', [param], { param: null }).param ?? 0.01;
  if (/^(linear|sigmoid|conv(_transpose)?[123]d)$/.test(nonlinearity)) return 1;
  const gains: Record<string, number> = {
    tanh: 5 / 3,
    relu: Math.SQRT2,
    leaky_relu: Math.sqrt(2 / (1 + slope ** 2)),
    selu: 3 / 4,
  };
  if (Object.hasOwn(gains, nonlinearity)) return gains[nonlinearity];
  throw invalid(
    `calculateGain: unknown nonlinearity ${show(nonlinearity)}; the known ones are linear, conv2d, sigmoid, ${Object.keys(gains).join(', ')}`,
  );
}

/** Uniform values in [a, b). */
export const uniform_: Random<{ a?: number; b?: number }, ['a', 'b']> = initializer(
  'uniform_',
  { a: 0, b: 1, ...GENERATOR },
  (tensor, { a, b, generator }) => tensor.uniform_(a, b, { generator }),
);

/** Normal values. */
export const normal_: Random<{ mean?: number; std?: number }, ['mean', 'std']> = initializer(
  'normal_',
  { mean: 0, std: 1, ...GENERATOR },
  (tensor, { mean, std, generator }) => tensor.normal_(mean, std, { generator }),
);

/** One value everywhere. */
export const constant_: Initializer<{ val: number }, ['val']> = initializer(
  'constant_',
  { val: REQUIRED },
  (tensor, { val }) => tensor.fill_(val),
);

/** Ones. */
export const ones_: Initializer<object, []> = initializer('ones_', {}, (tensor) => tensor.fill_(1));

/** Zeros. */
export const zeros_: Initializer<object, []> = initializer('zeros_', {}, (tensor) =>
  tensor.zero_(),
);

/** The identity matrix. */
export const eye_: Initializer<object, []> = initializer('eye_', {}, (tensor) => {
  if (tensor.ndim !== 2)
    throw new RushlightError('SHAPE', `eye_: needs a matrix, not shape ${show(tensor.shape)}`);
  tensor.copy_(rl.eye(tensor.size(0), tensor.size(1)));
});

/** Glorot's uniform values, with variance `gain² * 2 / (fanIn + fanOut)`. */
export const xavierUniform_: Random<{ gain?: number }, ['gain']> = xavier('xavierUniform_');

/** Glorot's normal values, with variance `gain² * 2 / (fanIn + fanOut)`. */
export const xavierNormal_: Random<{ gain?: number }, ['gain']> = xavier('xavierNormal_');

/** He's uniform values, with variance `gain² / fan`. */
export const kaimingUniform_: Kaiming = kaiming('kaimingUniform_');

/** He's normal values, with variance `gain² / fan`. */
export const kaimingNormal_: Kaiming = kaiming('kaimingNormal_');

// Standard normal values, some of which must be drawn again, and the mask of those that need not.
// A narrow or distant interval would catch too few normal draws, so it gets thinned uniform ones.
function propose(like: Tensor, low: number, high: number, generator: Generator | null): Tensor[] {
  const peak = Math.min(Math.max(0, low), high);
  if (peak === 0 && high - low > 1) {
    const z = rl.randnLike(like, { generator });
    return [z, z.ge(low).mul_(z.le(high))];
  }
  const reach = Math.hypot(peak, 6);
  const z = rl
    .emptyLike(like)
    .uniform_(Math.max(low, -reach), Math.min(high, reach), { generator });
  const density = z.sub(peak).mul_(z.add(peak)).mul_(-0.5).exp_();
  return [z, rl.randLike(like, { generator }).lt(density)];
}

/** Normal values that all lie in [a, b]. */
export const truncNormal_: Random<
  { mean?: number; std?: number; a?: number; b?: number },
  ['mean', 'std', 'a', 'b']
> = initializer(
  'truncNormal_',
  { mean: 0, std: 1, a: -2, b: 2, ...GENERATOR },
  (tensor, { mean, std, a, b, generator }, subject) => {
    const [low, high] = [(a - mean) / std, (b - mean) / std];
    if (!(std > 0 && low < high && low < 1e4 && high > -1e4)) {
      throw invalid(`${subject}: [${a}, ${b}] holds no values of mean ${mean} and std ${std}`);
    }
    const values = rl.zerosLike(tensor, { dtype: 'float64' });
    const done = rl.zerosLike(tensor, { dtype: 'bool' });
    while (!done.all().item()) {
      scope(() => {
        const [z, accepted] = propose(values, low, high, generator);
        values.copy_(rl.where(done, values, z));
        done.add_(accepted);
      });
    }
    tensor.copy_(values.mul_(std).add_(mean).clamp_(a, b));
  },
);

/** Orthonormal rows or columns, whichever are fewer, times `gain`. Later dimensions count as one. */
export const orthogonal_: Random<{ gain?: number }, ['gain']> = initializer(
  'orthogonal_',
  { gain: 1, ...GENERATOR },
  (tensor, { gain, generator }, subject) => {
    const [columns] = fans(subject, tensor);
    const rows = tensor.size(0);
    const basis = rl.randn([Math.min(rows, columns), Math.max(rows, columns)], {
      generator,
      dtype: 'float64',
    });
    // Gram-Schmidt, which float64 keeps accurate enough for a random matrix.
    for (let i = 0; i < basis.size(0); i++) {
      scope(() => {
        const [earlier, row] = [basis.narrow(0, 0, i), basis.select(0, i)];
        row.sub_(earlier.matmul(row).matmul(earlier));
        row.div_(row.norm());
      });
    }
    tensor.copy_((rows > columns ? basis.t() : basis).mul(gain).reshape(tensor.shape));
  },
);
