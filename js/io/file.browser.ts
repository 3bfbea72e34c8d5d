// A browser has no file system.
import { RushlightError } from '../runtime/errors';

export const openFile = null;

export function replaceFile(): never {
  throw new RushlightError(
    'IO',
    'save: a browser has no paths; store or download the bytes from io.encode(value)',
  );
}
