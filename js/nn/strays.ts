// Layers in a plain array or object are no part of a module, so they never train. Nothing else says so.
import { isPlainObject } from '../runtime/options';
import { contentsOf } from '../runtime/scope';
import { warnOnce } from '../runtime/warnings';

const CONTAINERS = {
  list: 'nn.ModuleList or nn.ParameterList',
  dict: 'nn.ModuleDict or nn.ParameterDict',
};

const itemsOf = (value: unknown): unknown[] =>
  Array.isArray(value) || value instanceof Map || value instanceof Set || isPlainObject(value)
    ? contentsOf(value)
    : [];

const holds = (value: unknown, test: (item: unknown) => boolean, depth: number): boolean =>
  depth > 0 && itemsOf(value).some((item) => test(item) || holds(item, test, depth - 1));

export function warnOfStrays(
  owner: object,
  key: string,
  value: unknown,
  isStray: (item: unknown) => boolean,
): void {
  if (!holds(value, isStray, 3)) return;
  const container = CONTAINERS[Array.isArray(value) || value instanceof Set ? 'list' : 'dict'];
  warnOnce(
    `${owner.constructor.name}.${key} holds layers or parameters that are not part of the module, so they are not trained or saved; put them in an ${container}`,
  );
}
