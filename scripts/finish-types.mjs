// Makes the declarations that tsc wrote work under any `lib` and `types`, and with older
// compilers, and removes the files that the public API does not reach.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const FOLDER = 'dist/types';
const ENTRY = join(FOLDER, 'index.d.ts');
const ONNX = join(FOLDER, 'onnx/index.d.ts');

// Empty interfaces merge with those of the DOM or of Node, and stand in where a project has neither.
const HOST_TYPES = `declare global {
  interface AbortSignal {}
  interface Blob {}
  interface Headers {}
  interface ReadableStream<R = any> {}
  interface Response {}
  interface URL {}
  namespace WebAssembly {
    interface Module {}
  }
}
`;

// The same type, in words that compilers older than 5.7 understand too.
const withoutGenericArrays = (text) =>
  text.replace(/\b(\w+Array)<ArrayBuffer>/g, "ReturnType<$1['slice']>");

const reached = new Set([ENTRY, ONNX]);
for (const file of reached) {
  const text = readFileSync(file, 'utf8');
  for (const [, path] of text.matchAll(/(?:from |import |import\(|module )['"](\.[^'"]*)['"]/g)) {
    const target = join(dirname(file), path);
    reached.add(existsSync(`${target}.d.ts`) ? `${target}.d.ts` : join(target, 'index.d.ts'));
  }
  writeFileSync(file, withoutGenericArrays(text));
}

for (const name of readdirSync(FOLDER, { recursive: true })) {
  const file = join(FOLDER, name);
  if (file.endsWith('.ts') && !reached.has(file)) rmSync(file);
}

const entry = readFileSync(ENTRY, 'utf8');
writeFileSync(ENTRY, `/// <reference lib="esnext.disposable" />\n${entry}${HOST_TYPES}`);
// The main entry brings the members that other modules add to Tensor.
writeFileSync(ONNX, `import '../index';\n${readFileSync(ONNX, 'utf8')}`);
for (const file of [ONNX, ENTRY]) {
  writeFileSync(file.replace(/ts$/, 'mts'), "export * from './index.js';\n");
}
