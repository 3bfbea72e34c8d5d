// Recognises the spelled-out forms of layers, and puts the operators of operators/fused.ts in their
// place. A rule looks at the last node of a form; the nodes before it are left to die.
import { type Attribute, Attributes } from '../format/attributes';
import { type Graph, type Node, nodesOf, present, type Value } from './graph';
import {
  type Edge,
  eitherWay,
  isNear,
  isPower,
  madeBy,
  numbersOf,
  oneMoreThan,
  productAt,
  productOf,
  scalarOf,
} from './patterns';

interface Fusion {
  op: string;
  inputs: Edge[];
  attributes?: Record<string, Attribute>;
  /** The node whose name says most about the whole. */
  namesake?: Node;
}

type Rule = (node: Node) => Fusion | undefined | false;

const rankOf = (value: Edge): number | undefined => value?.datum?.shape.length;

const isBiasOf = (bias: Value, weight: Edge): boolean =>
  rankOf(weight) === 2 && rankOf(bias) === 1 && bias.datum?.shape[0] === weight?.datum?.shape[1];

const linear: Rule = ({ inputs }) =>
  eitherWay(inputs, (product, bias) => {
    const namesake = madeBy(product, 'MatMul');
    const [x, weight] = namesake?.inputs ?? [];
    return isBiasOf(bias, weight) && { op: 'Linear', inputs: [x, weight, bias], namesake };
  });

// Cast(MatMulInteger(x, weight)) * scale, and then the bias.
const integerLinear: Rule = ({ inputs }) =>
  eitherWay(inputs, (sums, scale) => {
    const cast = madeBy(sums, 'Cast');
    const namesake = madeBy(cast?.inputs[0], 'MatMulInteger');
    if (!namesake || cast?.attributes.dtype('to') !== 'float32') return;
    const [x, weight, xZero, weightZero] = namesake.inputs;
    return { op: 'IntegerLinear', inputs: [x, weight, xZero, weightZero, scale], namesake };
  });

const integerBias: Rule = ({ inputs }) =>
  eitherWay(inputs, (product, bias) => {
    const namesake = madeBy(product, 'IntegerLinear');
    if (namesake?.inputs.length !== 5 || !isBiasOf(bias, namesake.inputs[1])) return;
    return { op: namesake.op, inputs: [...namesake.inputs, bias], namesake };
  });

function meanOf(value: Edge): { x: Value; axes: number[] } | undefined {
  const mean = madeBy(value, 'ReduceMean');
  const axes = numbersOf(mean?.inputs[1]);
  if (!axes?.length || !mean?.attributes.flag('keepdims', true)) return;
  return { x: mean.inputs[0] as Value, axes: [...axes] };
}

/** Matches `sqrt(mean(x ** 2) + eps)`, and gives the norm that dividing `x` by it is. */
function normBy(x: Value, root: Edge): Fusion | undefined {
  return eitherWay(madeBy(madeBy(root, 'Sqrt')?.inputs[0], 'Add')?.inputs, (variance, small) => {
    const [mean, eps] = [meanOf(variance), scalarOf(small)];
    if (!mean || eps === undefined) return;
    // T5 squares a cast of x to float32, which x must be already to meet the result.
    const [squared] = productOf(mean.x).factors;
    const isSame =
      squared === x || (squared?.producer?.op === 'Cast' && squared.producer.inputs[0] === x);
    if (!isSame || !isPower(mean.x, 1, squared, 2)) return;
    const { axes } = mean;
    const [whole, centre] = x.producer?.op === 'Sub' ? x.producer.inputs : [];
    const shift = meanOf(centre);
    return shift && shift.x === whole && `${shift.axes}` === `${axes}`
      ? { op: 'LayerNorm', inputs: [whole], attributes: { axes, eps } }
      : { op: 'RMSNorm', inputs: [x], attributes: { axes, eps } };
  });
}

const dividedNorm: Rule = ({ inputs: [x, root] }) => normBy(x as Value, root);

const multipliedNorm: Rule = ({ inputs }) =>
  eitherWay(inputs, (x, inverse) => {
    const [one, root] = madeBy(inverse, 'Div')?.inputs ?? [];
    return normBy(x, scalarOf(one) === 1 ? root : madeBy(inverse, 'Reciprocal')?.inputs[0]);
  });

/** Hands a norm its weight, as its second input, or its bias, as its third. */
const normTakes =
  (place: number): Rule =>
  ({ inputs }) =>
    eitherWay(inputs, (normalized, operand) => {
      const norm = madeBy(normalized, 'LayerNorm') ?? madeBy(normalized, 'RMSNorm');
      if (norm?.inputs.length !== place || !operand.datum) return;
      const attributes = {
        axes: norm.attributes.numbers('axes'),
        eps: norm.attributes.float('eps'),
      };
      return { op: norm.op, inputs: [...norm.inputs, operand], attributes, namesake: norm };
    });

function isTanhOfGelu(value: Edge, x: Value): boolean {
  const argument = madeBy(value, 'Tanh')?.inputs[0];
  if (!argument) return false;
  const { scale, factors } = productOf(argument);
  if (!isNear(scale, Math.sqrt(2 / Math.PI)) || factors.length !== 1) return false;
  const terms = madeBy(factors[0], 'Add')?.inputs;
  return eitherWay(terms, (first, cube) => first === x && isPower(cube, 0.044715, x, 3)) === true;
}

const gelu: Rule = (node) => {
  const product = productAt(node);
  if (product?.scale !== 0.5) return;
  return eitherWay(product.factors, (x, gate): Fusion | false => {
    const odd = oneMoreThan(gate);
    const isExact = isPower(madeBy(odd, 'Erf')?.inputs[0], Math.SQRT1_2, x, 1);
    const attributes = { approximate: isExact ? 'none' : 'tanh' };
    return (isExact || isTanhOfGelu(odd, x)) && { op: 'Gelu', inputs: [x], attributes };
  });
};

const silu: Rule = ({ inputs }) =>
  eitherWay(
    inputs,
    (x, gate) => madeBy(gate, 'Sigmoid')?.inputs[0] === x && { op: 'Swish', inputs: [x] },
  );

/** `value` as a constant times one other value. */
function unscaled(value: Value): [Value, number] {
  const { scale, factors } = productOf(value);
  return factors.length === 1 ? [factors[0], scale] : [value, 1];
}

function scoresOf(value: Value) {
  const [product, outer] = unscaled(value);
  const operands = madeBy(product, 'MatMul')?.inputs as Value[] | undefined;
  if (!operands) return;
  const [[query, left], [keys, right]] = operands.map(unscaled);
  return { query, keys, scale: outer * left * right };
}

/** Looks through a cast, and through `where(isNaN(p), 0, p)`, which PyTorch writes for rows that are masked whole. */
function softmaxOf(given: Edge): Node | undefined {
  const weights = madeBy(given, 'Cast')?.inputs[0] ?? given;
  const [test, zero, p] = madeBy(weights, 'Where')?.inputs ?? [];
  const isGuard = p && scalarOf(zero) === 0 && madeBy(test, 'IsNaN')?.inputs[0] === p;
  return isGuard ? madeBy(p, 'Softmax', 2) : madeBy(weights, 'Softmax');
}

const attention: Rule = ({ inputs: [weights, values] }) => {
  const softmax = softmaxOf(weights);
  if (!softmax) return;
  const logits = softmax.inputs[0] as Value;
  const withMask = (value: Value, mask: Edge): Fusion | undefined => {
    const scores = scoresOf(value);
    if (!scores) return;
    const axis = softmax.attributes.int('axis', softmax.opset < 13 ? 1 : -1);
    const guarded = Number(softmax.outputs[0]?.uses === 2);
    return {
      op: 'DotProductAttention',
      inputs: [scores.query, scores.keys, values, mask],
      attributes: { scale: scores.scale, axis, guarded },
      namesake: softmax,
    };
  };
  return withMask(logits, null) ?? eitherWay(madeBy(logits, 'Add')?.inputs, withMask);
};

const RULES = new Map<string, Rule[]>([
  ['Add', [linear, integerBias, normTakes(2)]],
  ['Mul', [gelu, silu, multipliedNorm, normTakes(1), integerLinear]],
  ['Div', [dividedNorm]],
  ['MatMul', [attention]],
]);

// Keeps the counts true, so that the next rule sees what has just lost its other readers.
function release(values: Value[]): void {
  for (let value = values.pop(); value; value = values.pop()) {
    const { producer } = value;
    if (--value.uses > 0 || !producer || producer.outputs.some((output) => output?.uses)) continue;
    for (const input of present(producer.inputs)) values.push(input);
  }
}

export function fuse(graph: Graph): void {
  for (const node of nodesOf(graph)) {
    for (const rule of RULES.get(node.op) ?? []) {
      const fusion = rule(node);
      if (!fusion) continue;
      const { op, inputs, attributes = {}, namesake = node } = fusion;
      for (const input of present(inputs)) input.uses++;
      release(present(node.inputs));
      node.op = op;
      node.name = namesake.name;
      node.inputs = inputs.map((input) => input ?? null);
      node.attributes = Attributes.of(attributes);
      break;
    }
  }
}
