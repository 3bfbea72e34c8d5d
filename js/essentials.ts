// The part of the API that Node loads at once. The rest waits for its first use.
export * as autograd from './autograd/index';
export { enableGrad, isGradEnabled, noGrad, setGradEnabled } from './autograd/mode';
export * as debug from './debug/index';
export * from './debug/top-level';
export * as profiler from './profiler/index';
export type { DataArray, DType, TypedArray } from './runtime/dtypes';
export { type ErrorCode, RushlightError, TooHardError } from './runtime/errors';
export { type InitOptions, info, init } from './runtime/init';
export { Generator, getRngState, manualSeed, type RngState, setRngState } from './runtime/random';
export { keep, scope } from './runtime/scope';
export { type MemoryStats, memoryStats } from './runtime/stats';
export * from './tensor/index';
