// Weights that are computed from other parameters each time that they are read.
import { noGrad } from '../../autograd/mode';
import * as F from '../../generated/functional';
import * as rl from '../../generated/functions';
import { invalid, RushlightError, show } from '../../runtime/errors';
import { bindArguments, checkInteger } from '../../runtime/options';
import { scope } from '../../runtime/scope';
import type { Tensor } from '../../tensor/tensor';
import { checkModule, ModuleDict, ModuleList } from '../containers';
import { ConvTranspose } from '../convolution';
import type { Arguments } from '../layer';
import { Module } from '../module';
import { Buffer, Parameter } from '../parameter';
import { isUnloaded } from '../unloaded';

/** Holds the parameters behind a weight, and as item 0 the module that computes it from them. */
class ParametrizationList extends ModuleList {
  override forward(): Tensor {
    return scope(() => this[0].forward(...this.parameters(false)));
  }
}

type Parametrized = Module & { parametrizations?: ModuleDict };

function parameterOf(subject: string, module: Module, name: string): Parameter {
  if ((checkModule(subject, module) as Parametrized).parametrizations?.has(name)) {
    throw invalid(`${subject}: ${show(name)} is already parametrized`);
  }
  const parameter = Reflect.get(module, name);
  // The weights of an ONNX model can have such names, which `parametrizations` cannot hold.
  if (parameter instanceof Parameter && `${name}`.includes('.'))
    throw invalid(`${subject}: cannot parametrize ${show(name)}, whose name has a dot`);
  if (parameter instanceof Parameter) return parameter;
  throw invalid(`${subject}: ${module.constructor.name} has no parameter called ${show(name)}`);
}

function wrapDim(subject: string, dim: number, { ndim, shape }: Tensor): number {
  if (Number.isInteger(dim) && dim >= -ndim && dim < ndim) return (dim + ndim) % ndim;
  throw new RushlightError('INDEX', `${subject}: shape ${show(shape)} has no dim ${show(dim)}`);
}

// As in PyTorch, the module moves to a subclass that has the getter, so its copies have it too.
function parametrize(
  module: Parametrized,
  name: string,
  compute: Module,
  originals: Record<string, Parameter>,
): void {
  Reflect.deleteProperty(module, name);
  module.parametrizations ??= new ModuleDict();
  module.parametrizations.set(
    name,
    Object.assign(new ParametrizationList([compute]), originals).train(module.training),
  );
  const Base = module.constructor as typeof Module;
  const Subclass = class extends Base {};
  Object.defineProperty(Subclass, 'name', {
    value: Base.name.replace(/^(Parametrized)?/, 'Parametrized'),
  });
  Object.defineProperty(Subclass.prototype, name, {
    get(this: Required<Parametrized>) {
      return this.parametrizations.get(name).forward();
    },
    set() {
      throw invalid(`${show(name)} is computed: change what is in parametrizations.${name}`);
    },
  });
  Object.setPrototypeOf(module, Subclass.prototype);
}

class WeightNorm extends Module {
  constructor(readonly dim: number | null) {
    super();
  }

  /** The length of each entry of `dim`, in a shape that broadcasts. */
  lengths(v: Tensor): Tensor {
    if (this.dim === null) return v.norm();
    const others = [...v.shape.keys()].filter((d) => d !== this.dim);
    return others.length ? v.norm(2, others, true) : v.abs();
  }

  override forward(g: Tensor, v: Tensor): Tensor {
    return v.mul(g.div(this.lengths(v)));
  }
}

/**
 * Splits a weight into a length, `original0`, and a direction, `original1`, for each entry of `dim`.
 * With a `dim` of null or -1 the whole weight has one length. Returns the module.
 */
export function weightNorm<T extends Module>(
  module: T,
  ...args: Arguments<{ name?: string; dim?: number | null }, ['name', 'dim']>
): T {
  const subject = 'weightNorm';
  const { name, dim } = bindArguments(subject, args, { name: 'weight', dim: 0 as number | null });
  const v = parameterOf(subject, module, name);
  const norm = new WeightNorm(dim === null || dim === -1 ? null : wrapDim(subject, dim, v));
  const g = scope(() => {
    const shape = norm.dim === null ? [] : v.shape.map((size, d) => (d === norm.dim ? size : 1));
    const lengths = isUnloaded(v) ? rl.zeros(shape, { dtype: v.dtype }) : norm.lengths(v.detach());
    return new Parameter(lengths, v.requiresGrad);
  });
  parametrize(module, name, norm, { original0: g, original1: v });
  return module;
}

const FIRST_POWER_ITERATIONS = 15;

class SpectralNorm extends Module {
  /** Estimates of the first singular vectors. A weight that is a vector needs none. */
  declare _u: Buffer;
  declare _v: Buffer;

  constructor(
    weight: Tensor,
    readonly nPowerIterations: number,
    readonly dim: number,
    readonly eps: number,
  ) {
    super();
    if (weight.ndim === 1) return;
    scope(() => {
      const rows = weight.size(dim);
      [this._u, this._v] = [rows, weight.numel() / rows].map(
        (size) => new Buffer(this.unit(rl.randn([size], { dtype: weight.dtype }))),
      );
      if (!isUnloaded(weight)) this.iterate(this.asMatrix(weight), FIRST_POWER_ITERATIONS);
    });
  }

  private unit(vector: Tensor): Tensor {
    return F.normalize(vector, 2, 0, this.eps);
  }

  private asMatrix(weight: Tensor): Tensor {
    return weight.movedim(this.dim, 0).flatten(1);
  }

  private iterate(matrix: Tensor, count: number): void {
    noGrad(() => {
      for (let i = 0; i < count; i++) {
        this._u.copy_(this.unit(matrix.mv(this._v)));
        this._v.copy_(this.unit(matrix.t().mv(this._u)));
      }
    });
  }

  override forward(weight: Tensor): Tensor {
    if (weight.ndim === 1) return this.unit(weight);
    const matrix = this.asMatrix(weight);
    if (this.training) this.iterate(matrix, this.nPowerIterations);
    // Copies, since a second forward pass may update the vectors before this one's backward.
    return weight.div(this._u.clone().dot(matrix.mv(this._v.clone())));
  }
}

/** The options of `spectralNorm`. */
export interface SpectralNormOptions {
  name?: string;
  /** How often the estimate is improved at each use in training. The default is 1. */
  nPowerIterations?: number;
  eps?: number;
  /** The dimension of the outputs. The default is 0, or 1 for a transposed convolution. */
  dim?: number | null;
}

/** Divides a weight, kept as `original`, by an estimate of its largest singular value. Returns the module. */
export function spectralNorm<T extends Module>(
  module: T,
  ...args: Arguments<SpectralNormOptions, ['name', 'nPowerIterations', 'eps', 'dim']>
): T {
  const subject = 'spectralNorm';
  const { name, nPowerIterations, eps, dim } = bindArguments(subject, args, {
    name: 'weight',
    nPowerIterations: 1,
    eps: 1e-12,
    dim: null,
  });
  const original = parameterOf(subject, module, name);
  checkInteger(subject, 'nPowerIterations', nPowerIterations, 1);
  const outputs = wrapDim(subject, dim ?? (module instanceof ConvTranspose ? 1 : 0), original);
  parametrize(module, name, new SpectralNorm(original, nPowerIterations, outputs, eps), {
    original,
  });
  return module;
}
