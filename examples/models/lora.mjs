// @ts-check
// Low-rank adapters (LoRA), which train beside frozen layers and leave their weights alone.
import * as rl from 'rushlight';

const { nn } = rl;

const RANK = 8;
const SCALE = 2;

class Adapter extends nn.Module {
  /** @param {rl.nn.Linear} layer */
  constructor({ inFeatures, outFeatures }) {
    super();
    this.down = new nn.Linear(inFeatures, RANK, false);
    this.up = new nn.Linear(RANK, outFeatures, false);
    // So the model starts as it was.
    nn.init.zeros_(this.up.weight);
  }

  /** @override @param {rl.Tensor} x */
  forward(x) {
    return this.up.forward(this.down.forward(x));
  }
}

/**
 * Hooks an adapter onto each `Linear` whose path matches. They are returned as a module of their own,
 * whose state is all that a fine-tune has to save.
 * @param {rl.nn.Module} model
 */
export function addAdapters(model, pattern = /\.[qv]_proj$/) {
  const adapters = new nn.ModuleList();
  for (const [path, layer] of model.namedModules()) {
    if (!(layer instanceof nn.Linear && pattern.test(path))) continue;
    const adapter = new Adapter(layer);
    adapters.append(adapter);
    layer.registerForwardHook((_, [x], output) => output.add(adapter.forward(x), { alpha: SCALE }));
  }
  return adapters;
}
