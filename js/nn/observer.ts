import type { Module } from './module';

/** Wraps one `forward` of any module, with its hooks. It must call `run` and return the result. */
export type ModuleObserver = (module: Module, run: () => unknown) => unknown;

export let moduleObserver: ModuleObserver | null = null;

/** Sets the observer, or clears it with null, and returns the one before. */
export function setModuleObserver(observer: ModuleObserver | null): ModuleObserver | null {
  const previous = moduleObserver;
  moduleObserver = observer;
  return previous;
}
