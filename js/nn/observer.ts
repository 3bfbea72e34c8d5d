import type { Module } from './module';

/** While `wrap` is set, it runs each `forward` of any module, hooks included, by calling `run`. */
export const moduleObserver: { wrap: ((module: Module, run: () => unknown) => unknown) | null } = {
  wrap: null,
};
