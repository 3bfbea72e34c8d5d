import { addmm, zerosLike } from '../generated/functions';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, checkBoolean, checkInteger } from '../runtime/options';
import { scope } from '../runtime/scope';
import type { Tensor } from '../tensor/tensor';
import { checkAmount, checkChoice } from './checks';
import { Optimizer, type ParamState, type Params } from './optimizer';

const RATE_FACTORS = {
  original: (rows: number, columns: number) => Math.sqrt(Math.max(1, rows / columns)),
  match_rms_adamw: (rows: number, columns: number) => 0.2 * Math.sqrt(Math.max(rows, columns)),
  spectral_unclamped: (rows: number, columns: number) => Math.sqrt(rows / columns),
};

/** The options of `Muon`. */
export interface MuonOptions {
  lr: number;
  weightDecay: number;
  momentum: number;
  nesterov: boolean;
  /** Those of the odd polynomial that each Newton-Schulz step applies to the singular values. */
  nsCoefficients: readonly number[];
  eps: number;
  nsSteps: number;
  /** How the rate depends on a matrix's shape. Null is `'original'`. */
  adjustLrFn: keyof typeof RATE_FACTORS | null;
}

const DEFAULTS: MuonOptions = {
  lr: 1e-3,
  weightDecay: 0.1,
  momentum: 0.95,
  nesterov: true,
  nsCoefficients: [3.4445, -4.775, 2.0315],
  eps: 1e-7,
  nsSteps: 5,
  adjustLrFn: null,
};

/** Brings the singular values near 1. The Gram matrix is that of the shorter side. */
function orthogonalized(matrix: Tensor, options: MuonOptions): Tensor {
  if (matrix.size(0) > matrix.size(1)) return orthogonalized(matrix.t(), options).t();
  const [linear, cubic, quintic] = options.nsCoefficients;
  const x = matrix.div(matrix.norm().clampMin(options.eps));
  for (let step = 0; step < options.nsSteps; step++) {
    scope(() => {
      const gram = x.mm(x.t());
      x.addmm_(addmm(gram, gram, gram, { beta: cubic, alpha: quintic }), x, { beta: linear });
    });
  }
  return x;
}

/** Momentum whose update is made nearly orthogonal. It is for weight matrices alone. */
export class Muon extends Optimizer<MuonOptions> {
  static override readonly kind: string = 'Muon';

  constructor(params: Params<MuonOptions>, options?: Partial<MuonOptions>);
  constructor(params: Params<MuonOptions>, lr: number, options?: Partial<MuonOptions>);
  constructor(params: Params<MuonOptions>, ...args: unknown[]) {
    super(params, bindArguments(new.target.kind, args, DEFAULTS));
  }

  protected override checkOptions(options: MuonOptions): void {
    const { kind } = this;
    const { nsCoefficients: terms, adjustLrFn } = options;
    for (const name of ['lr', 'weightDecay', 'momentum', 'eps'] as const)
      checkAmount(kind, name, options[name]);
    checkBoolean(kind, 'nesterov', options.nesterov);
    checkAmount(kind, 'nsSteps', checkInteger(kind, 'nsSteps', options.nsSteps), 100);
    if (!Array.isArray(terms) || terms.length !== 3 || !terms.every(Number.isFinite)) {
      throw invalid(`${kind}: nsCoefficients must be three numbers, not ${show(terms)}`);
    }
    if (adjustLrFn !== null) checkChoice(kind, 'adjustLrFn', adjustLrFn, Object.keys(RATE_FACTORS));
  }

  /** @internal */
  protected override checkParams(params: Tensor[]): void {
    if (params.some((param) => param.isComplex()))
      throw new RushlightError('DTYPE', `${this.kind}: complex parameters are not supported`);
    const misfit = params.find((param) => param.ndim !== 2);
    if (!misfit) return;
    throw new RushlightError(
      'SHAPE',
      `${this.kind}: a parameter has shape ${show(misfit.shape)}; give all but matrices to another optimizer, such as AdamW`,
    );
  }

  /** @internal */
  protected override stateNames() {
    return { needed: ['momentumBuffer'], optional: [] };
  }

  protected update(param: Tensor, grad: Tensor, state: ParamState, options: MuonOptions): void {
    const { lr, weightDecay, momentum, nesterov, adjustLrFn } = options;
    const average = ((state.momentumBuffer as Tensor | undefined) ?? zerosLike(param)).lerp_(
      grad,
      1 - momentum,
    );
    const change = orthogonalized(nesterov ? grad.lerp(average, momentum) : average, options);
    const factor = RATE_FACTORS[adjustLrFn ?? 'original'](param.size(0), param.size(1));
    param.mul_(1 - lr * weightDecay).sub_(change, { alpha: lr * factor });
    state.momentumBuffer = average;
  }
}
