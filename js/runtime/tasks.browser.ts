/** @internal Unlike a timer, a message is not delayed, even in a hidden tab. */
export const nextTask = (): Promise<void> =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });

/** @internal */
export const MINDS_PAUSES: boolean = true;
