import * as rl from '../../index';
import type { Attributes } from '../format/attributes';
import type { Operators } from './operator';

type Tensor = rl.Tensor;

function readLikelihood(a: Attributes) {
  const options = {
    reduction: a.choice('reduction', { mean: 'mean', sum: 'sum', none: 'none' } as const),
    ignoreIndex: a.int('ignore_index', Number.MIN_SAFE_INTEGER),
  };
  return (logProbabilities: Tensor, labels: Tensor, weight?: Tensor) =>
    rl.nn.functional.nllLoss(logProbabilities, labels.to('int64'), weight?.detach(), options);
}

export const losses: Operators = {
  NegativeLogLikelihoodLoss: { inputs: 'T t t?', build: readLikelihood },
  SoftmaxCrossEntropyLoss: {
    inputs: 'T t t?',
    outputs: 2,
    build(a) {
      const likelihood = readLikelihood(a);
      return (scores: Tensor, labels: Tensor, weight?: Tensor) => {
        const logProbabilities = scores.logSoftmax(1);
        return [likelihood(logProbabilities, labels, weight), logProbabilities];
      };
    },
  },
};
