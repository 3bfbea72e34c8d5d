import { RushlightError } from '../runtime/errors';

const BATCH = 1024;
const MOST_CHARACTERS = 2 ** 29 - 24; // Of a string in V8.

// One such character would double the size of the whole string.
const escapeNonAscii = (json: string): string =>
  json.replace(/[\u0080-\uffff]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** A long JSON array, kept as bytes outside the JavaScript heap until its text is asked for. */
export class JsonList {
  private readonly parts: Uint8Array[] = [];
  private batch: object[] = [];

  push(item: object): void {
    if (this.batch.length === BATCH) this.flush(',');
    this.batch.push(item);
  }

  /** The text of `fields`, with the list after them under `key`. It can be taken once. */
  within(fields: object, key: string): string {
    this.flush(']}');
    const head = JSON.stringify({ ...fields, [key]: [] }).slice(0, -2);
    const parts = [new TextEncoder().encode(head), ...this.parts.splice(0)];
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    if (length > MOST_CHARACTERS) {
      throw new RushlightError(
        'OUT_OF_MEMORY',
        'exportChromeTrace: the trace is longer than the 512 MiB that a string can hold; lower maxEvents or use a schedule',
      );
    }
    const bytes = new Uint8Array(length);
    let at = 0;
    for (const part of parts) {
      bytes.set(part, at);
      at += part.length;
    }
    return new TextDecoder().decode(bytes);
  }

  private flush(after: string): void {
    const items = escapeNonAscii(JSON.stringify(this.batch)).slice(1, -1);
    this.parts.push(new TextEncoder().encode(items + after));
    this.batch = [];
  }
}
