// Kullback-Leibler divergences in closed form.
import { softplus } from '../generated/functional';
import { where, xlogy } from '../generated/functions';
import { solveTriangular } from '../generated/linalg';
import { invalid, RushlightError, show } from '../runtime/errors';
import { scope } from '../runtime/scope';
import { finfo } from '../tensor/finfo';
import type { Tensor } from '../tensor/tensor';
import { Independent } from './combined';
import { Bernoulli, Categorical, type Choice, OneHotCategorical, Poisson } from './discrete';
import { checkDistribution, type Distribution, sumLast } from './distribution';
import { Beta, Dirichlet, Exponential, Gamma, logBeta, meanLogs, pairOf } from './gamma';
import { Laplace, LOG_ROOT_TWO_PI, Normal, Uniform } from './location-scale';
import { halfLogDet, MultivariateNormal, mahalanobis } from './multivariate-normal';
import { TransformedDistribution } from './transformed';

type Kind<D extends Distribution = Distribution> = abstract new (...args: never) => D;

interface Rule {
  from: Kind;
  to: Kind;
  /** Null if it does not know after all. */
  compute(p: Distribution, q: Distribution): Tensor | null;
}

const rule = <P extends Distribution, Q extends Distribution>(
  from: Kind<P>,
  to: Kind<Q>,
  compute: (p: P, q: Q) => Tensor | null,
): Rule => ({ from, to, compute });

// p log(p / q), from finite logarithms, with the limits where either probability is 0.
const term = (p: Tensor, logRatio: Tensor, impossible: Tensor | null) =>
  impossible ? where(impossible.logicalAnd(p.gt(0)), Infinity, p.mul(logRatio)) : p.mul(logRatio);

function betweenChoices(p: Choice, q: Choice): Tensor {
  if (p.categories !== q.categories) {
    throw new RushlightError(
      'SHAPE',
      `klDivergence: p has ${p.categories} categories, but q has ${q.categories}`,
    );
  }
  const [probs, logits] = [p.probs, q.logits];
  const logRatio = p.logits.sub(logits).maskedFill(probs.eq(0), 0);
  return term(probs, logRatio, q.isLogits ? null : q.probs.eq(0)).sum(-1);
}

function betweenCoins(p: Bernoulli, q: Bernoulli): Tensor {
  const { max } = finfo(p.dtype);
  const [own, other] = [p, q].map((coin) => coin.logits.clamp(-max, max));
  const never = (probability: number) => (q.isLogits ? null : q.probs.eq(probability));
  const ones = term(p.probs, softplus(other.neg()).sub(softplus(own.neg())), never(0));
  return ones.add(term(p.probs.neg().add(1), softplus(other).sub(softplus(own)), never(1)));
}

const betweenDirichlets = (a: Tensor, b: Tensor) =>
  logBeta(b)
    .sub(logBeta(a))
    .add(a.sub(b).mul(meanLogs(a)).sum(-1));

function betweenGammas(a: Tensor, rate: Tensor, q: Gamma): Tensor {
  const { concentration: b } = q;
  const ratio = q.rate.div(rate);
  const shapes = b.lgamma().sub(a.lgamma()).add(a.sub(b).mul(a.digamma()));
  return shapes.sub(b.mul(ratio.log())).add(a.mul(ratio.sub(1)));
}

// The logarithm of these two densities is a polynomial, so its mean needs only moments.
const toNormal = (p: Distribution, q: Normal) =>
  p.mean
    .sub(q.loc)
    .square()
    .add(p.variance)
    .div(q.variance.mul(2))
    .add(q.scale.log())
    .add(LOG_ROOT_TWO_PI)
    .sub(p.entropy());

const toExponential = (p: Distribution, q: Exponential) =>
  p.mean.mul(q.rate).sub(q.rate.log()).sub(p.entropy());

const builtInRules = (): Rule[] => [
  ...[Uniform, Laplace, Exponential, Gamma, Beta].map((kind: Kind) => rule(kind, Normal, toNormal)),
  ...[Exponential, Gamma, Beta].map((kind: Kind) => rule(kind, Exponential, toExponential)),
  rule(Bernoulli, Bernoulli, betweenCoins),
  rule(Categorical, Categorical, betweenChoices),
  rule(OneHotCategorical, OneHotCategorical, betweenChoices),
  rule(Beta, Beta, (p, q) => betweenDirichlets(pairOf(p), pairOf(q))),
  rule(Dirichlet, Dirichlet, (p, q) => betweenDirichlets(p.concentration, q.concentration)),
  rule(Gamma, Gamma, (p, q) => betweenGammas(p.concentration, p.rate, q)),
  rule(Exponential, Gamma, (p, q) => betweenGammas(p.rate.newOnes([]), p.rate, q)),
  rule(Poisson, Poisson, (p, q) =>
    xlogy(p.rate, p.rate).sub(xlogy(p.rate, q.rate)).sub(p.rate).add(q.rate),
  ),
  rule(Uniform, Uniform, (p, q) =>
    q
      .entropy()
      .sub(p.entropy())
      .maskedFill(q.low.gt(p.low).logicalOr(q.high.lt(p.high)), Infinity),
  ),
  rule(Laplace, Laplace, (p, q) => {
    const distance = p.loc.sub(q.loc).abs();
    const ratio = p.scale.div(q.scale);
    return distance
      .div(p.scale)
      .neg()
      .exp()
      .mul(ratio)
      .add(distance.div(q.scale))
      .sub(ratio.log())
      .sub(1);
  }),
  rule(MultivariateNormal, MultivariateNormal, (p, q) => {
    const trace = solveTriangular(q.factor, p.factor, { upper: false }).square().sum([-2, -1]);
    const squares = mahalanobis(q.factor, q.loc.sub(p.loc)).add(trace).sub(p.eventShape[0]);
    return squares.div(2).add(halfLogDet(q.factor)).sub(halfLogDet(p.factor));
  }),
  rule(Independent, Independent, (p, q) =>
    p.reinterpretedBatchNdims === q.reinterpretedBatchNdims
      ? sumLast(klDivergence(p.baseDist, q.baseDist), p.reinterpretedBatchNdims)
      : null,
  ),
  rule(TransformedDistribution, TransformedDistribution, (p, q) =>
    p.transforms.length === q.transforms.length &&
    p.transforms.every((t, i) => t.equals(q.transforms[i]))
      ? klDivergence(p.baseDist, q.baseDist)
      : null,
  ),
  rule(Normal, Normal, (p, q) => {
    const ratio = p.scale.div(q.scale).square();
    return p.loc.sub(q.loc).div(q.scale).square().add(ratio.sub(1).sub(ratio.log())).div(2);
  }),
];

let rules: Rule[] | undefined;

/** Teaches `klDivergence` a pair of classes. The latest rule that fits a pair is used. */
export function registerKl<P extends Distribution, Q extends Distribution>(
  typeP: Kind<P>,
  typeQ: Kind<Q>,
  compute: (p: P, q: Q) => Tensor,
): void {
  if (![typeP, typeQ, compute].every((item) => typeof item === 'function')) {
    throw invalid('registerKl: expected two classes and a function');
  }
  rules ??= builtInRules();
  rules.push(rule(typeP, typeQ, compute));
}

/** The mean of `p.logProb(x) - q.logProb(x)` over draws from `p`, for each member of the batch. */
export function klDivergence(p: Distribution, q: Distribution): Tensor {
  checkDistribution('klDivergence', 'p', p);
  checkDistribution('klDivergence', 'q', q);
  if (`${p.eventShape}` !== `${q.eventShape}`) {
    throw new RushlightError(
      'SHAPE',
      `klDivergence: the event shapes ${show(p.eventShape)} and ${show(q.eventShape)} differ`,
    );
  }
  rules ??= builtInRules();
  const found = rules.findLast(({ from, to }) => p instanceof from && q instanceof to);
  const result = scope(() => found?.compute(p, q));
  if (result) return result;
  throw invalid(
    `klDivergence: there is no formula from this ${p.constructor.name} to this ${q.constructor.name}; estimate it from samples, or use registerKl`,
  );
}
