// Where browsers find the worker file, for pages whose CSP forbids workers made from blobs.

let url: string | null = null;

/** The `workerUrl` that `init` was given, or null. */
export const workerUrl = (): string | null => url;

export function setWorkerUrl(value: string | null): void {
  url = value;
}
