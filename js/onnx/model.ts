import * as rl from '../index';
import { storageOf } from '../tensor/layout';
import { listed, quoted } from './errors';
import { fillIn, type Holding, type Template } from './format/template';
import { isFloat } from './format/types';
import type { Frame, Program } from './program';
import type { ValueInfo } from './value-info';
import { toTensor } from './values';

/** @internal What is worked out at load. It holds no tensor, so copies of a model can share it. */
export interface Plan {
  inputs: ValueInfo[];
  outputs: ValueInfo[];
  program: Program;
  /** The constants that are not tensors. */
  frame: Frame;
  /** The slot of each tensor that a run reads, and the model's member that holds it. */
  members: [slot: number, holding: Holding][];
  template: Template;
}

// Symbols leave every name free for the weights.
const PLAN = Symbol('plan');
const FLOATS = Symbol('the dtype that to() has given the floats');

function tensorAt(model: Model, { key, isTransposed }: Holding): rl.Tensor {
  const member: rl.Tensor = Reflect.get(model, key);
  return isTransposed ? member.t() : member;
}

const describe = ({ name, dtype, shape }: ValueInfo): string =>
  `${quoted(name)}: ${dtype}${shape ? ` ${listed(shape)}` : ''}`;

function checkInput(expected: ValueInfo, given: rl.Tensor): void {
  const { shape, dtype } = given;
  const fits = (size: number | string, i: number) => typeof size === 'string' || size === shape[i];
  const wanted = expected.shape ?? shape;
  if (dtype === expected.dtype && wanted.length === shape.length && wanted.every(fits)) return;
  throw new rl.RushlightError(
    dtype === expected.dtype ? 'SHAPE' : 'DTYPE',
    `forward: the model expects ${describe(expected)}, not ${dtype} ${listed(shape)}`,
  );
}

function orderInputs(expected: readonly ValueInfo[], given: Record<string, rl.Tensor>) {
  const refuse = (problem: string) =>
    new rl.RushlightError(
      'INVALID_ARGUMENT',
      `forward: ${problem}; the model expects {${expected.map(describe).join(', ')}}`,
    );
  if (typeof given !== 'object' || !given || given instanceof rl.Tensor || Array.isArray(given)) {
    throw refuse('pass the inputs by name, in one object');
  }
  const names = new Set(expected.map(({ name }) => name));
  const extra = Object.keys(given).find((name) => !names.has(name));
  if (extra !== undefined) throw refuse(`there is no input ${quoted(extra)}`);
  return expected.map((info) => {
    const tensor = given[info.name];
    if (!(tensor instanceof rl.Tensor)) {
      const fault = tensor === undefined ? 'missing' : 'not a tensor';
      throw refuse(`the input ${quoted(info.name)} is ${fault}`);
    }
    checkInput(info, tensor);
    return tensor;
  });
}

/** An ONNX model. Its parameters and buffers are the tensors of the file. */
export class Model extends rl.nn.Module {
  /** @internal */
  [PLAN]: Plan;
  /** @internal */
  [FLOATS]: rl.DType | null = null;

  /** @internal */
  constructor(plan: Plan) {
    super();
    this[PLAN] = plan;
  }

  /** What `forward` takes. */
  get inputs(): ValueInfo[] {
    return this[PLAN].inputs.map((info) => converted(info, this[FLOATS]));
  }

  /** What `forward` returns. */
  get outputs(): ValueInfo[] {
    return this[PLAN].outputs.map((info) => converted(info, this[FLOATS]));
  }

  /** Runs the graph on its inputs by name, and returns its outputs by name. */
  override forward(inputs: Record<string, rl.Tensor> = {}): Record<string, rl.Tensor> {
    const { program, frame: constants, members, outputs } = this[PLAN];
    const ordered = orderInputs(this.inputs, inputs);
    const frame = constants.slice();
    return rl.scope(() => {
      const given = new Set(ordered.map(storageOf));
      for (const [slot, holding] of members) {
        const member = tensorAt(this, holding);
        frame[slot] = member;
        given.add(storageOf(member));
      }
      const results = program(frame, ordered).map(toTensor);
      // A write to an output must not reach an input or a weight.
      const own = results.map((t) => (given.has(storageOf(t)) ? t.clone() : t.contiguous()));
      return Object.fromEntries(outputs.map(({ name }, i) => [name, own[i]]));
    });
  }

  /** The ONNX file that was loaded, with the present weights. External data comes inside it. */
  export(): Uint8Array<ArrayBuffer> {
    return rl.scope(() => fillIn(this[PLAN].template, (holding) => tensorAt(this, holding)));
  }

  /** @internal Called by `to`, also that of a module around this one. Float inputs must follow. */
  [Symbol.for('rushlight.converted')](dtype: rl.DType): void {
    this[FLOATS] = dtype;
  }

  override extraRepr(): string {
    return `{${this.inputs.map(describe).join(', ')}} -> {${this.outputs.map(describe).join(', ')}}`;
  }
}

const converted = ({ name, dtype, shape }: ValueInfo, floats: rl.DType | null): ValueInfo => ({
  name,
  dtype: floats && isFloat(dtype) ? floats : dtype,
  shape: shape && [...shape],
});
