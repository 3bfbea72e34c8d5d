// All that runs in a worker of the thread pool. It is plain JavaScript without imports, because
// workers are also started from its text, which no minifier or transpiler can then break.
export function poolWorkerMain(port = self) {
  port.addEventListener('message', ({ data }) => {
    if (data?.type !== 'rushlight-pool') return;
    const { module, memory, thread, stackFloor, stackTop } = data;
    let core;
    try {
      const imports = { env: { memory }, host: {} };
      for (const { module: from, name, kind } of WebAssembly.Module.imports(module)) {
        if (kind === 'function') imports[from][name] = () => 0;
      }
      core = new WebAssembly.Instance(module, imports).exports;
    } catch (error) {
      port.postMessage(String(error));
      return;
    }
    const stack = core.__stack_pointer;
    stack.value = stackTop;
    Error.stackTraceLimit = 64;
    port.postMessage('ready');
    try {
      core.servePool(thread, stackFloor);
    } catch (error) {
      const overflowed = stack.value < stackFloor || error.name !== 'RuntimeError';
      stack.value = stackTop;
      const trace = core.claimFault(thread, overflowed);
      if (trace === 0) return;
      const text = new TextEncoder().encode(`${error.message}\n${error.stack}`);
      new Uint8Array(memory.buffer, trace, 8191).set(text.subarray(0, 8191));
      core.reportFault();
    }
  });
}
