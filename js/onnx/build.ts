// The passes that make a model of a file.
import * as rl from '../index';
import type { Field } from './format/message';
import type { ExternalFiles } from './format/stored';
import { cutOut, type Gap, type Holding } from './format/template';
import { supportedInfo } from './format/types';
import { fuse } from './graph/fuse';
import type { Value } from './graph/graph';
import { prepare, shrinkSliceBounds } from './graph/prepare';
import { GRAPH, type ModelFile } from './graph/read';
import { dropDeadNodes, foldConstants } from './graph/simplify';
import { findWeights, transposeWeights, untie } from './graph/weights';
import { Model, type Plan } from './model';
import { compile } from './program';
import { type Datum, Small, toTensor } from './values';

/** Says which weights to freeze, given the names that each goes by and all the file's names. */
export type Freezer = (weights: string[][], known: Set<string>) => boolean[];

// A constant with fewer elements stays in the template as the file has it.
const LEAST_CUT_OUT = 256;

/** The tensors that the model will hold, each under a key of its own. */
class Members {
  readonly byKey = new Map<string, { tensor: rl.Tensor; isState: boolean }>();
  readonly parameters = new Set<string>();
  private readonly keys = new Map<unknown, string>();
  private readonly repeats = new Map<string, number>();

  /** A value that is already held keeps its key. */
  add({ datum, isTransposed, isState = false }: Value, name: string): string {
    let key = this.keys.get(datum);
    if (key !== undefined) return key;
    const stem = name.replaceAll('\0', '') || 'weight';
    for (key = stem; this.byKey.has(key) || key in Model.prototype || key === 'training'; ) {
      const repeat = (this.repeats.get(stem) ?? 0) + 1;
      this.repeats.set(stem, repeat);
      key = `${stem}_${repeat}`;
    }
    this.keys.set(datum, key);
    const tensor = toTensor(datum as Datum);
    this.byKey.set(key, { tensor: isTransposed ? tensor.t() : tensor, isState });
    return key;
  }
}

const holdingOf = (members: Members, value: Value): Holding => ({
  key: members.add(value, value.name),
  isTransposed: value.isTransposed === true,
});

function holdWeights(file: ModelFile, members: Members, freezer: Freezer): void {
  const weights = findWeights(file);
  const names = weights.map(({ value, name }) => {
    value.isState = true;
    return [members.add(value, name), value.name];
  });
  const known = new Set([...names.flat(), ...file.tensors.map(({ name }) => name)]);
  const frozen = freezer(names, known);
  for (const [i, { isTrainable }] of weights.entries()) {
    if (isTrainable && !frozen[i]) members.parameters.add(names[i][0]);
  }
}

function findGaps(file: ModelFile, members: Members, untied: Map<Value, Field>): Gap[] {
  return file.values.flatMap((value): Gap[] => {
    const { stored, isState, datum } = value;
    const isCut = stored && (isState || stored.count >= LEAST_CUT_OUT || stored.location);
    const place = isCut ? stored.place : isState && untied.get(value);
    if (!place || !datum) return [];
    const field = isCut ? place.number : GRAPH.initializer;
    const name = stored?.name ?? value.name;
    return [{ place, field, name, dtype: datum.dtype, holding: holdingOf(members, value) }];
  });
}

function makePlan(file: ModelFile, files: ExternalFiles, members: Members, freezer: Freezer): Plan {
  const { graph, values } = file;
  const inputs = file.inputs.map((info) => supportedInfo('input', info));
  const outputs = file.outputs.map((info) => supportedInfo('output', info));
  prepare(file, files);
  const untied = untie(file);
  dropDeadNodes(graph, values);
  transposeWeights(graph);
  holdWeights(file, members, freezer);
  foldConstants(graph);
  shrinkSliceBounds(file);
  dropDeadNodes(graph, values);
  fuse(graph);
  dropDeadNodes(graph, values);
  const tensors = values.filter(({ uses, datum }) => uses > 0 && datum instanceof rl.Tensor);
  return {
    inputs,
    outputs,
    program: compile(graph),
    frame: values.map(({ uses, datum }) => (uses && datum instanceof Small ? datum : undefined)),
    members: tensors.map((value) => [value.slot, holdingOf(members, value)]),
    template: cutOut(file.message, findGaps(file, members, untied)),
  };
}

export function buildModel(file: ModelFile, files: ExternalFiles, freezer: Freezer): Model {
  let model: Model | undefined;
  try {
    rl.scope(() => {
      const members = new Members();
      model = new Model(makePlan(file, files, members, freezer));
      for (const [key, { tensor, isState }] of members.byKey) {
        const { Parameter, Buffer } = rl.nn;
        const member = members.parameters.has(key)
          ? new Parameter(tensor, false)
          : new Buffer(tensor, isState);
        Reflect.set(model, key, member);
      }
    });
  } catch (error) {
    model?.dispose();
    throw error;
  }
  return (model as Model).eval();
}
