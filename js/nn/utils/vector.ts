// A model's parameters as one vector, for methods that work on all of them at once.
import { noGrad } from '../../autograd/mode';
import * as rl from '../../generated/functions';
import { RushlightError, show } from '../../runtime/errors';
import { scope } from '../../runtime/scope';
import { checkTensor, type Tensor } from '../../tensor/tensor';
import { listOf } from '../containers';

const tensorsIn = (subject: string, parameters: Iterable<Tensor>): Tensor[] =>
  listOf(subject, parameters).map((t) => checkTensor(subject, 'each parameter', t));

/** The elements of all the parameters, one after another. Gradients flow back to them. */
export function parametersToVector(parameters: Iterable<Tensor>): Tensor {
  return scope(() => rl.cat(tensorsIn('parametersToVector', parameters).map((t) => t.flatten())));
}

/** Copies a vector like that of `parametersToVector` into the parameters. */
export function vectorToParameters(vec: Tensor, parameters: Iterable<Tensor>): void {
  const subject = 'vectorToParameters';
  const targets = tensorsIn(subject, parameters);
  const sizes = targets.map((t) => t.numel());
  const total = sizes.reduce((sum, size) => sum + size, 0);
  if (`${checkTensor(subject, 'vec', vec).shape}` !== `${total}`) {
    throw new RushlightError(
      'SHAPE',
      `${subject}: the parameters need a vector of ${total} elements, not shape ${show(vec.shape)}`,
    );
  }
  scope(() => {
    const parts = vec.detach().split(sizes);
    noGrad(() => {
      for (const [i, target] of targets.entries()) target.copy_(parts[i].view(target.shape));
    });
  });
}
