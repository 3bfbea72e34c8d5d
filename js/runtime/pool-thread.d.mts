/** Serves the thread pool when its message arrives on `port`, and ignores other messages. */
export function poolWorkerMain(port?: Pick<Worker, 'addEventListener' | 'postMessage'>): void;

/** The file's text, when it is imported as such. */
declare const text: string;
export default text;
