import { quantize as pack, unloaded } from '../generated/internal';
import { Embedding } from '../nn/embedding';
import { Linear } from '../nn/linear';
import { internalsOf, isModule } from '../nn/members';
import type { Module } from '../nn/module';
import { Parameter } from '../nn/parameter';
import { type Format, packedShape, QuantizedWeight } from '../nn/quantized-weight';
import { isUnloaded } from '../nn/unloaded';
import { invalid, RushlightError, show } from '../runtime/errors';
import { checkInteger, readOptions } from '../runtime/options';
import { scope } from '../runtime/scope';
import { warnOnce } from '../runtime/warnings';
import { checkTensor, type Tensor } from '../tensor/tensor';

/** The options of `quantize`. */
export interface QuantizeOptions {
  /** 8, the default, gives each group a scale. 4 gives it a scale and an offset. */
  bits?: 4 | 8;
  /** How many neighbours in a row make a group. The default is the whole row in 8 bits, and 32 in 4. */
  groupSize?: number | null;
}

/** The options of `quantize_`. */
export interface QuantizeModuleOptions extends QuantizeOptions {
  /** Is given each `Linear` and `Embedding` with its path, and says whether to quantise it. */
  filter?: ((layer: Linear | Embedding, path: string) => unknown) | null;
}

const DEFAULTS: Required<QuantizeOptions> = { bits: 8, groupSize: null };

function checkOptions(subject: string, { bits, groupSize }: Required<QuantizeOptions>): void {
  if (bits !== 4 && bits !== 8) throw invalid(`${subject}: bits must be 8 or 4, not ${show(bits)}`);
  if (groupSize !== null) checkInteger(subject, 'groupSize', groupSize, 1);
}

/** Rounds an `[out, in]` weight to 8 or 4 bits, for `nn.functional.linear` and `embedding`. */
export function quantize(weight: Tensor, options?: QuantizeOptions): QuantizedWeight {
  const settings = readOptions('quantize', options, DEFAULTS);
  checkOptions('quantize', settings);
  const { shape } = checkTensor('quantize', 'weight', weight);
  if (shape.length !== 2)
    throw new RushlightError('SHAPE', `quantize: weight must be 2-d, not of shape ${show(shape)}`);
  const [rows, columns] = shape;
  const { bits } = settings;
  const wanted = settings.groupSize ?? (bits === 4 ? 32 : columns);
  const groupSize = Math.max(1, Math.min(wanted, columns));
  const format: Format = [bits, groupSize, rows, columns];
  return scope(() => {
    const packed = isUnloaded(weight)
      ? unloaded(packedShape(format), 'uint8')
      : pack(weight, bits, groupSize);
    return new QuantizedWeight(packed, format);
  });
}

// The layers that hold each weight. A weight that anything else holds too is left out.
function chooseWeights(module: Module, filter: QuantizeModuleOptions['filter']) {
  const holders = new Map<Parameter, Module[]>();
  const kept = new Set<Parameter>();
  for (const [path, layer] of module.namedModules()) {
    const chosen =
      (layer instanceof Linear || layer instanceof Embedding) && (!filter || filter(layer, path));
    for (const [key, member] of internalsOf(layer).members) {
      if (!(member instanceof Parameter)) continue;
      if (chosen && key === 'weight') holders.set(member, [...(holders.get(member) ?? []), layer]);
      else kept.add(member);
    }
  }
  return [...holders].filter(([weight]) => !kept.has(weight));
}

/**
 * Replaces the `weight` of each `Linear` and `Embedding` in `module` with a `QuantizedWeight`, and
 * frees the old one. Ties stay, so a tied weight changes only if all the layers that hold it do.
 */
export function quantize_<T extends Module>(module: T, options?: QuantizeModuleOptions): T {
  if (!isModule(module)) throw invalid(`quantize_: ${show(module)} is not a module`);
  const { filter, ...settings } = readOptions<Required<QuantizeModuleOptions>>(
    'quantize_',
    options,
    { ...DEFAULTS, filter: null },
  );
  checkOptions('quantize_', settings);
  if (filter !== null && typeof filter !== 'function')
    throw invalid(`quantize_: filter must be a function, not ${show(filter)}`);
  if (!module.modules().some((layer) => layer instanceof Linear || layer instanceof Embedding))
    warnOnce(
      `quantize_: ${module.constructor.name} has no Linear or Embedding layer, so nothing changed`,
    );
  // One at a time, so that the memory of each old weight can hold the next new ones.
  for (const [weight, layers] of chooseWeights(module, filter)) {
    const quantized = quantize(weight, settings);
    for (const layer of layers) Reflect.set(layer, 'weight', quantized);
    weight.dispose();
  }
  return module;
}
