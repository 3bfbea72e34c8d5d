// Runs hostile calls through the public API. Only results and RushlightErrors may come of them.
//
//   node tests/hardening/run-hostile.js SEED COUNT
const assert = require('node:assert');
const { inspect } = require('node:util');
const rl = require('rushlight');
const { hasGradients, NAMESPACES } = require('../ops/table');
const { mapTensors, SLOTS } = require('./calls');
const { hostileCalls } = require('./hostile');

const LARGEST_KEPT = 2000;
const slots = Array(SLOTS).fill(null);

let leaves;

function tensorFor(description) {
  if ('slot' in description) return slots[description.slot] ?? rl.ones([2, 2]);
  const { dtype, shape, strides, offset, storage, grad } = description;
  const flat = rl.tensor(Float64Array.from(storage, Number), { dtype });
  const tensor = flat.asStrided(shape, strides, offset).detach();
  if (grad && hasGradients(tensor)) leaves.push(tensor.requiresGrad_());
  return tensor;
}

function invoke({ op, form, values, out }) {
  const args = mapTensors(values, tensorFor);
  const named = (from) => ({
    ...Object.fromEntries(op.params.map((param, i) => [param.name, args[i]]).slice(from)),
    ...(out && { out: tensorFor(out) }),
  });
  if (form !== 'inPlace' && op.forms.includes('function')) return rl[op.name](named(0));
  if (form !== 'inPlace' && op.forms.includes('functional'))
    return rl.nn.functional[op.name](named(0));
  const space = NAMESPACES.find((name) => op.forms.includes(name));
  if (form !== 'inPlace' && space) return rl[space][op.name](named(0));
  const self = args[0] instanceof rl.Tensor ? args[0] : rl.tensor(args[0]);
  if (form !== 'inPlace' && op.forms.includes('method')) return self[op.name](named(1));
  return (self.requiresGrad && self.isLeaf ? self.clone() : self)[`${op.name}_`](named(1));
}

// The square makes the incoming gradient depend on the result.
function differentiate(result, order) {
  if (order === 1) return result.backward(rl.onesLike(result));
  result.square().backward(rl.onesLike(result), { createGraph: true });
  const grads = leaves.map((leaf) => leaf.grad).filter((grad) => grad?.requiresGrad);
  if (grads.length > 0)
    rl.autograd.backward(
      grads,
      grads.map((grad) => rl.onesLike(grad)),
    );
}

function run(call) {
  leaves = [];
  const [result] = [invoke(call)].flat();
  if (!(result instanceof rl.Tensor) || result.numel() > LARGEST_KEPT) return;
  result.toTypedArray();
  if (call.backward && result.requiresGrad) differentiate(result, call.backward);
  const kept = rl.keep(result.to(result.dtype));
  slots[call.slot]?.dispose();
  slots[call.slot] = kept;
}

async function main(seed, count) {
  // A small heap makes huge requests fail at once.
  await rl.init({ maxMemory: 32 * 2 ** 20 });
  const before = rl.memoryStats();
  let refused = 0;
  for (const call of hostileCalls(seed, count)) {
    try {
      rl.scope(() => run(call));
    } catch (error) {
      refused++;
      if (error instanceof rl.RushlightError && error.code !== 'CRASH') continue;
      console.error(inspect({ ...call, op: call.op.id }, { depth: 4, maxArrayLength: 20 }));
      throw error;
    }
  }
  for (const tensor of slots) tensor?.dispose();
  const { liveTensors, allocatedBytes } = rl.memoryStats();
  assert.deepEqual([liveTensors, allocatedBytes], [before.liveTensors, before.allocatedBytes]);
  console.log(JSON.stringify({ succeeded: count - refused, refused }));
}

main(...process.argv.slice(2).map(Number));
