// What the user has typed, kept in localStorage at every change.
import { setText } from './dom';
import { messageOf } from './format';

const PREFIX = 'rushlight-demos:';

// Drafts that storage refused, which then last as long as the page.
const unsaved = new Map<string, string | null>();

export function readDraft(name: string): string | null {
  if (unsaved.has(name)) return unsaved.get(name) ?? null;
  try {
    return localStorage.getItem(PREFIX + name);
  } catch {
    return null;
  }
}

/** Null forgets it. The page's `#warning` speaks for as long as storage refuses. */
export function keepDraft(name: string, text: string | null): void {
  unsaved.set(name, text);
  try {
    for (const [key, value] of unsaved) {
      if (value === null) localStorage.removeItem(PREFIX + key);
      else localStorage.setItem(PREFIX + key, value);
      unsaved.delete(key);
    }
    setText('warning', '');
  } catch (error) {
    const warning = 'This browser is not keeping what you type, so copy it before you leave.';
    setText('warning', `${warning}\n${messageOf(error)}`);
  }
}

/** Calls `refresh` when another page may have changed a draft, so that this one does not undo that. */
export function onDraftsChanged(refresh: () => void): void {
  addEventListener('storage', refresh);
  addEventListener('pageshow', ({ persisted }) => persisted && refresh());
}
