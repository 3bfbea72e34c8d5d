// A checkpoint's checksums: one for each tensor, so that a part can be loaded and verified, and one
// for the header. That one covers what the header says and not how, so another library may rewrite it.
import { damagedCheckpoint } from './checkpoint';
import { updateCrc } from './crc';
import type { Elements } from './elements';
import { encodeText } from './input';

const KEY = 'rushlight.checksum';
const MARK = 'rushlight-crc32:';

interface Described {
  name: string;
  dtype: string;
  shape: readonly number[];
}

const hex = (crc: number): string => crc.toString(16).padStart(8, '0');

const byName = <T extends Described>(tensors: T[]): T[] =>
  [...tensors].sort((a, b) => (a.name < b.name ? -1 : 1));

function seal(metadata: Record<string, unknown>, sorted: Described[], tensorCrcs: string): string {
  const keys = Object.keys(metadata).filter((key) => key !== KEY);
  const summary = JSON.stringify([
    keys.sort().map((key) => [key, metadata[key]]),
    sorted.map(({ name, dtype, shape }) => [name, dtype, shape]),
    tensorCrcs,
  ]);
  return `${MARK}${hex(updateCrc(0, encodeText(summary)))}${tensorCrcs}`;
}

export function withChecksums(
  metadata: Record<string, string>,
  tensors: (Described & { elements: Elements })[],
): Record<string, string> {
  const sorted = byName(tensors);
  const tensorCrcs = sorted.map(({ elements }) => hex(updateCrc(0, elements))).join('');
  return { ...metadata, [KEY]: seal(metadata, sorted, tensorCrcs) };
}

/** Verifies the header, and gives each tensor's checksum. Null for a checkpoint that has none. */
export function checksumsIn(
  metadata: Record<string, unknown>,
  tensors: Described[],
): Map<string, number> | null {
  const texts = Object.values(metadata);
  if (texts.some((text) => typeof text !== 'string'))
    throw damagedCheckpoint('its metadata is not text');
  // The mark keeps a file whose key is damaged from passing as one without checksums.
  if (!(KEY in metadata) && !texts.some((text) => `${text}`.startsWith(MARK))) return null;
  const sorted = byName(tensors);
  const tensorCrcs = `${metadata[KEY]}`.slice(MARK.length + 8);
  if (metadata[KEY] !== seal(metadata, sorted, tensorCrcs)) {
    throw damagedCheckpoint('its header fails its checksum');
  }
  const crcAt = (i: number) => Number.parseInt(tensorCrcs.slice(8 * i, 8 * i + 8), 16);
  return new Map(sorted.map(({ name }, i) => [name, crcAt(i)]));
}
