// The saved run, which all tabs share. A page only ever replaces a checkpoint that it has seen.
import { createStore, get, update } from 'idb-keyval';

const KEY = 'checkpoint';
const store = createStore('rushlight-demos', 'train');

type Saved = Uint8Array<ArrayBuffer> | undefined;

let seen: Saved;

const isUnseen = (saved: Saved): boolean =>
  saved !== undefined && (seen === undefined || indexedDB.cmp(saved, seen) !== 0);

/** The checkpoint, if this page has neither written it nor read it before. */
export async function readUnseen(): Promise<Saved> {
  const saved = await get<Saved>(KEY, store);
  if (!isUnseen(saved)) return undefined;
  seen = saved;
  return saved;
}

/** Returns false, and writes nothing, if another page has saved in the meantime. */
export async function write(bytes: Saved): Promise<boolean> {
  let isOvertaken = false;
  const choose = (saved: Saved) => {
    isOvertaken = isUnseen(saved);
    return isOvertaken ? saved : bytes;
  };
  await update<Saved>(KEY, choose, store);
  if (!isOvertaken) seen = bytes;
  return !isOvertaken;
}
