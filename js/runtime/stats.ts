import { liveCore } from './core';

/** What `memoryStats` reports. */
export interface MemoryStats {
  /** Tensor handles that have not been freed. */
  liveTensors: number;
  /** Bytes of tensor elements, without scratch space and caches. */
  allocatedBytes: number;
  /** The highest that `allocatedBytes` has been. */
  peakBytes: number;
  /** The size of the WebAssembly memory, which never shrinks. */
  heapBytes: number;
}

/** How much memory tensors use. */
export function memoryStats(): MemoryStats {
  const { exports, memory } = liveCore();
  return {
    liveTensors: exports.liveTensors(),
    allocatedBytes: exports.allocatedBytes() >>> 0,
    peakBytes: exports.peakBytes() >>> 0,
    heapBytes: memory.buffer.byteLength,
  };
}
