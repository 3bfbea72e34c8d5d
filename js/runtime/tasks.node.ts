// Not the global setImmediate, which jsdom hides and fake timers stop.
let timers: typeof import('node:timers') | undefined;

/** @internal */
export function nextTask(): Promise<void> {
  timers ??= require('node:timers');
  return new Promise((resolve) => timers?.setImmediate(resolve));
}

/** @internal Whether a pause for a collection is better put off, as on a page that draws. */
export const MINDS_PAUSES: boolean = false;
