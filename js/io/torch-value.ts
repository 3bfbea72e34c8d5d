// Turns what a pickle describes into JavaScript values, with a slot for each tensor that is wanted.
import { show } from '../runtime/errors';
import { MOST_DEPTH, malformed } from './input';
import { type Pass, unreadable } from './pass';
import { type Budget, Dict, PythonSet } from './pickle';
import { Complex, Global, Unreadable, View } from './torch-names';

// A tensor's handle costs far more than a plain value.
const TENSOR_STEPS = 32;

// A part with tensors is built anew wherever it is referred to, which takes a file only two bytes.
const REPEAT_STEPS = 512;

export interface Slot {
  name: string;
  view: View;
  holder: object;
  key: string | number;
}

const refusal = (problem: string) => malformed(`is a PyTorch file ${problem}`);

const isScalar = (value: unknown): boolean => typeof value !== 'object' || value === null;

// Defining, unlike assigning, is safe for a key such as __proto__.
export const put = (holder: object, key: string | number, value: unknown): void => {
  if (Array.isArray(holder)) holder[key as number] = value;
  else
    Object.defineProperty(holder, key, {
      value,
      writable: true,
      enumerable: true,
      configurable: true,
    });
};

export class Plan {
  readonly slots: Slot[] = [];

  /** Holds the file's value. */
  readonly root: unknown[] = [null];

  private tensorsMet = 0;
  private readonly namesTaken = new Set<string>();

  // A part without tensors is converted once, however often the file refers to it. Others have null.
  private readonly converted = new Map<unknown, unknown>();

  constructor(
    value: unknown,
    private readonly pass: Pass,
    private readonly budget: Budget,
  ) {
    this.place(value, this.root, 0, null, false, 0);
  }

  private keyText(key: unknown): string {
    const parts = Array.isArray(key) ? key : [key];
    const texts = parts.map((part) => {
      if (!isScalar(part) && !(part instanceof Global)) {
        throw refusal('with a dict whose key is not a string, a number or a tuple of them');
      }
      const text = part instanceof Global ? part.shortName : String(part);
      this.budget.spend(typeof part === 'bigint' ? text.length : 1 + text.length / 16);
      return text;
    });
    return texts.join();
  }

  private needsPath(value: unknown): boolean {
    return !isScalar(value) || this.pass.isNamed !== undefined;
  }

  /** `path` is null for the file's whole value. */
  private place(
    value: unknown,
    holder: object,
    key: string | number,
    path: string | null,
    isInChosenPart: boolean,
    depth: number,
  ): void {
    const isChosen = (path !== null && this.pass.isNamed?.(path)) || isInChosenPart;
    this.budget.spend(this.needsPath(value) ? 1 + (path?.length ?? 0) / 32 : 0.25);
    if (value instanceof View || value instanceof Unreadable) {
      this.placeTensor(value, holder, key, path ?? 'value', isChosen);
      return;
    }
    if (isScalar(value) || value instanceof Uint8Array) put(holder, key, value);
    else if (value instanceof Global) put(holder, key, value.shortName);
    else if (value instanceof Complex) put(holder, key, { ...value });
    else put(holder, key, this.converted.get(value) ?? this.convert(value, path, isChosen, depth));
  }

  private placeTensor(
    view: View | Unreadable,
    holder: object,
    key: string | number,
    path: string,
    isChosen: boolean,
  ): void {
    this.budget.spend(TENSOR_STEPS);
    this.tensorsMet++;
    let name = path;
    while (this.namesTaken.has(name)) name += `~${this.namesTaken.size}`;
    this.namesTaken.add(name);
    this.pass.list(name, view.dtype, view.shape);
    if (!this.pass.wants(name) && !isChosen) {
      if (Array.isArray(holder)) put(holder, key, null);
      return;
    }
    if (view instanceof Unreadable || !view.type) {
      const kind =
        view instanceof Unreadable ? view.advice : `of the unsupported dtype ${view.dtype}`;
      throw unreadable(`is a PyTorch file with a tensor ${show(name)} that is ${kind}`, name);
    }
    put(holder, key, null);
    this.slots.push({ name, view, holder, key });
  }

  private convert(
    container: unknown,
    path: string | null,
    isChosen: boolean,
    depth: number,
  ): unknown {
    if (depth >= MOST_DEPTH)
      throw refusal(`whose value contains itself, or nests over ${MOST_DEPTH} deep`);
    this.budget.spend(this.converted.has(container) ? REPEAT_STEPS : 4);
    const tensorsBefore = this.tensorsMet;
    const prefix = path === null ? '' : `${path}.`;
    let result: object = container instanceof Dict ? {} : [];
    const place = (item: unknown, key: string | number) =>
      this.place(item, result, key, this.needsPath(item) ? prefix + key : '', isChosen, depth + 1);
    if (container instanceof Dict) {
      const keys = new Set<string>();
      for (let i = 0; i < container.items.length; i += 2) {
        const key = this.keyText(container.items[i]);
        if (keys.has(key)) throw refusal(`with a dict in which two keys both become ${show(key)}`);
        keys.add(key);
        place(container.items[i + 1], key);
      }
    } else
      (container instanceof PythonSet ? container.items : (container as unknown[])).forEach(place);
    const hasTensors = this.tensorsMet > tensorsBefore;
    if (container instanceof PythonSet) {
      if (hasTensors) throw refusal('with a set of tensors; save them in a list');
      result = new Set(result as unknown[]);
    }
    this.converted.set(container, hasTensors ? null : result);
    return result;
  }
}
