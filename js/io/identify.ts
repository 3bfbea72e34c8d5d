// Says what a file is when it is none of ours.
import { decodeText } from './input';

const KINDS: [RegExp, string][] = [
  [/^$/, 'empty'],
  [
    /^version https:\/\/git-lfs/,
    'a Git LFS pointer, not the file that it points to; run `git lfs pull`, or download the file itself',
  ],
  [
    /^\s*<(!doctype html|!--|html|head|body)/i,
    'an HTML page, probably an error or sign-in page; download the raw file',
  ],
  [/^GGUF/, 'a GGUF file; use the safetensors version of the model'],
  [/^.HDF\r/, 'an HDF5 file; convert it to safetensors or .npz in Python'],
];

/** Completes "the file is …", given its first bytes. */
export function identify(start: Uint8Array): string {
  if (start[0] === 0x80 && start[1] >= 2 && start[1] <= 5) {
    return 'a Python pickle that torch.save did not write; load it in Python, and save it with torch.save';
  }
  if (start[0] === 0x1f && start[1] === 0x8b) return 'compressed with gzip; decompress it first';
  if (start[0] + start[1] === 0xff + 0xfe) return 'text in UTF-16; save it as UTF-8';
  const text = decodeText(start.subarray(0, 100)).replace(/^\ufeff/, '');
  const kind = KINDS.find(([pattern]) => pattern.test(text))?.[1];
  if (kind) return kind;
  const unknown = 'not a safetensors, .npy, .npz or PyTorch file';
  if (/^[\s\P{Cc}]*$/u.test(text) && !/\ufffd./.test(text)) {
    return `${unknown}, but text that starts ${JSON.stringify(text)}`;
  }
  const hex = Array.from(start.subarray(0, 12), (byte) => byte.toString(16).padStart(2, '0'));
  return `${start.length < 9 ? 'truncated, or ' : ''}${unknown}: it starts with the bytes ${hex.join(' ')}`;
}
