// The memory in which lists and text travel to the core. Whatever is there lasts for one call.
import { type Core, onStart } from './core';
import { invalid } from './errors';
import { checked } from './guard';

const INITIAL_BYTES = 4096;
const MOST_BYTES = 2 ** 28;

export const inbox = { address: 0, capacity: 0, used: 0, slots: 0 };

onStart(({ exports }) => {
  inbox.address = exports.reserveInbox(INITIAL_BYTES, 0);
  inbox.capacity = INITIAL_BYTES;
  inbox.slots = exports.slots();
});

/** Returns the offset of `bytes` more. It may move the inbox and renew the core's views. */
export function claimInbox(bytes: number): number {
  const offset = inbox.used;
  const end = offset + Math.ceil(bytes / 8) * 8;
  if (end > inbox.capacity) {
    if (end > MOST_BYTES) throw invalid(`the arguments of one call may take ${MOST_BYTES} bytes`);
    inbox.address = checked((exports) => exports.reserveInbox(end * 2, offset));
    inbox.capacity = end * 2;
  }
  inbox.used = end;
  return offset;
}

/** Puts `text` at the start of the inbox and returns its length in bytes. */
export function sendText(core: Core, text: string): number {
  const bytes = new TextEncoder().encode(text);
  inbox.used = 0;
  claimInbox(bytes.length);
  core.u8.set(bytes, inbox.address);
  return bytes.length;
}

/** Puts 32-bit words, such as addresses, at the start of the inbox. */
export function sendWords(core: Core, words: readonly number[]): void {
  inbox.used = 0;
  claimInbox(words.length * 4);
  core.i32.set(words, inbox.address >>> 2);
}
