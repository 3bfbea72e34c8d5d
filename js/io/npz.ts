// NumPy's .npz format: a zip archive of .npy files.
import { invalid, show } from '../runtime/errors';
import { checkFitsMemory, type Elements, type Part, type Pass } from './elements';
import { PICKLE_ADVICE } from './identify';
import { decodeText, encodeText, type Input, malformed, type Reading } from './input';
import { isNpy, readNpy, writeNpy } from './npy';
import { previewZip, readZip, writeZip } from './zip';

function refusePyTorch(name: string): void {
  if (/\/(data\.pkl|data\/\d+|version|byteorder|\.format_version)$/.test(name)) {
    throw malformed(`is a pickled PyTorch file (.pt), ${PICKLE_ADVICE}`);
  }
}

// Folders, and what the macOS archiver adds.
const isClutter = (name: string): boolean => /\/$|^__MACOSX\/|(^|\/)\.DS_Store$/.test(name);

export function* readNpz(input: Input, pass: Pass, canSeek: boolean): Reading<unknown> {
  input.description = 'a zip archive';
  let total = 0;
  for (const { name, size } of canSeek ? yield* previewZip(input.size) : []) {
    refusePyTorch(name);
    total += size;
  }
  if (pass.loads) checkFitsMemory('an .npz archive', total);
  const arrays = new Map<string, { dispose(): void } | null>();
  yield* readZip(input, pass.loads || pass.only !== undefined, function* (name, contents) {
    refusePyTorch(name);
    if (isClutter(name)) {
      while (contents.position < 2 ** 20 && (yield* contents.some(Infinity)).length > 0);
      return;
    }
    if (!name.endsWith('.npy') && !isNpy(yield* contents.peek(6))) {
      throw malformed(`is a zip archive but not an .npz: it holds ${show(name)}`);
    }
    const key = name.replace(/\.npy$/, '');
    contents.description = `an .npz archive with an array ${show(key)}`;
    // An archive that was appended to may have a name twice, and the last one counts.
    arrays.get(key)?.dispose();
    arrays.set(key, yield* readNpy(contents, pass, key));
  });
  return Object.fromEntries(arrays);
}

export function writeNpz(arrays: [string, Elements][]): Part[] {
  return writeZip(
    arrays.map(([key, elements]) => {
      if (key.includes('\0') || decodeText(encodeText(key)) !== key) {
        throw invalid(`the key ${JSON.stringify(key)} cannot be a name in an .npz`);
      }
      return [`${key}.npy`, writeNpy(elements)];
    }),
  );
}
