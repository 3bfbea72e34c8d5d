/**
 * The functions in wasm/boundary. Addresses above 2 GiB come back negative. A module that has exports
 * of its own adds them to this interface.
 */
export interface CoreExports {
  __stack_pointer: WebAssembly.Global;
  _initialize(): void;

  slots(): number;
  reserveInbox(bytes: number, used: number): number;
  call(op: number, destination: number, inPlace: boolean): number;
  callForList(op: number): number;
  errorMessage(): number;
  takeStatus(): number;
  defaultGenerator(): number;
  allowWinograd(flag: boolean): void;

  /** Returns a key to the tensor's dtype and shape, which are remembered for a while. */
  release(tensor: number): number;
  /** -1 if the key has been forgotten. */
  freedDtype(key: number): number;
  freedShape(key: number): number;
  duplicate(tensor: number): number;
  retainStorage(tensor: number): number;
  releaseStorage(storage: number): void;
  viewMemory(address: number, count: number, dtype: number): number;
  describe(tensor: number): number;
  getName(tensor: number): number;
  setName(tensor: number, bytes: number): number;
  liveTensors(): number;
  allocatedBytes(): number;
  peakBytes(): number;

  isGradEnabled(): number;
  setGradEnabled(flag: boolean): void;
  requiresGrad(tensor: number): number;
  setRequiresGrad(tensor: number, flag: boolean): number;
  retainGrad(tensor: number): number;
  getGrad(tensor: number): number;
  setGrad(tensor: number, grad: number): number;
  gradFnName(tensor: number): number;
  backward(
    outputs: number,
    inputs: number,
    accumulates: boolean,
    retainGraph: boolean,
    createGraph: boolean,
  ): number;
}
