export { Independent, MixtureSameFamily } from './combined';
export { Bernoulli, Categorical, OneHotCategorical, Poisson } from './discrete';
export {
  Distribution,
  type DistributionOptions,
  type SampleShape,
  type Values,
} from './distribution';
export { Beta, Dirichlet, Exponential, Gamma } from './gamma';
export { klDivergence, registerKl } from './kl';
export { Laplace, Normal, StudentT, Uniform } from './location-scale';
export { MultivariateNormal } from './multivariate-normal';
export { LogNormal, TransformedDistribution } from './transformed';
export {
  AffineTransform,
  ComposeTransform,
  ExpTransform,
  SigmoidTransform,
  SoftplusTransform,
  TanhTransform,
  Transform,
  type TransformOptions,
} from './transforms';
