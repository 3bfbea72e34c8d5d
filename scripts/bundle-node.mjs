// Bundles js/ for Node. Compiling the whole library would take most of the start-up time, so layers,
// optimizers, data and files go in a second file that is loaded at their first use. That file is a
// function of the first one's modules and holds no state, so module caches cannot mix up instances.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { build, transform } from 'esbuild';

const asFields = (list) => list.replace(/([\w$]+) as ([\w$]+)/g, '$2: $1');

// Plain fields, where esbuild's CommonJS would make and compile a getter for each name. So a module
// must not export a variable that changes.
const asFunctionBody = (text) =>
  text
    .replace(/^import \{([^}]*)\} from "\.\/shared\.js";/m, 'const {$1} = shared;')
    .replace(/^export \{([^}]*)\};/m, (_, list) => `return {${asFields(list)}};`)
    .replace(/\b__require\(/g, 'require(');

// A user's bundle in ES module format has no `require` for Node's own modules.
const preferGetBuiltinModule = (text) =>
  text.replace(/\brequire\(\s*("node:[\w/]+")\s*\)/g, '(process.getBuiltinModule?.($1) ?? $&)');

// jest.spyOn redefines a namespace's getter.
const allowSpies = (text) =>
  text.replace('{ get: all[name], enumerable: true', '$&, configurable: true');

// esbuild splits only ES modules, so each part is converted afterwards.
async function bundleParts(entry, options, finish) {
  const { outputFiles } = await build({
    ...options,
    entryPoints: { essentials: 'js/essentials.ts', whole: entry },
    chunkNames: 'shared',
    outdir: 'parts',
    splitting: true,
    format: 'esm',
    platform: 'node',
    external: ['./core-simd128.*', './core-relaxed.*'],
    resolveExtensions: ['.node.ts', '.ts', '.js'],
    inject: ['js/runtime/text-codecs.node.ts'],
    write: false,
  });
  const parts = {};
  for (const { path, text } of outputFiles) {
    const body = finish(allowSpies(preferGetBuiltinModule(asFunctionBody(text))));
    // Less text loads sooner. Names and short lines stay, for stack traces.
    const { code } = await transform(body, { minifyWhitespace: true, lineLimit: 200 });
    parts[basename(path, '.js')] = `(function (shared) {\n${code}})`;
  }
  return parts;
}

/** `later` maps each remaining export to its members, or to null for a function. */
const indexFile = (parts, later) => `"use strict";
const shared = ${parts.shared}();
const rl = ${parts.essentials}(shared);
let library;
const whole = () => (library ??= require("./index.whole.js")(shared));
for (const [name, members] of Object.entries(${JSON.stringify(later)})) {
  rl[name] = members ? {} : { [name]: (...args) => whole()[name](...args) }[name];
  for (const member of members ?? []) {
    const get = () => whole()[name][member];
    Object.defineProperty(rl[name], member, { enumerable: true, configurable: true, get });
  }
}
module.exports = Object.defineProperty(rl, "__esModule", { value: true });
`;

export async function bundleForNode(entry, options, finish) {
  const parts = await bundleParts(entry, options, finish);
  writeFileSync('dist/node/index.whole.js', `"use strict";\nmodule.exports = ${parts.whole};\n`);

  // The names come from loading both parts once.
  const require = createRequire(import.meta.url);
  writeFileSync(
    'dist/node/index.js',
    `const shared = ${parts.shared}();\nmodule.exports = [${parts.essentials}(shared), shared];`,
  );
  const [essentials, shared] = require('../dist/node/index.js');
  const whole = require('../dist/node/index.whole.js')(shared);
  const later = Object.entries(whole)
    .filter(([name]) => !(name in essentials))
    .map(([name, value]) => [name, typeof value === 'function' ? null : Object.keys(value)]);
  writeFileSync('dist/node/index.js', indexFile(parts, Object.fromEntries(later)));

  writeFileSync(
    'dist/node/loader-worker.js',
    "require('./index.js').data.fromModule[Symbol.for('rushlight.serveLoader')]();\n",
  );

  // The ESM entry re-exports the CommonJS one, so that both share one instance. It goes through a small
  // file, because Node scans any CommonJS file that is imported, which takes longer than loading it.
  const names = Object.keys(whole);
  writeFileSync('dist/node/bridge.js', "exports.rl = require('./index.js');\n");
  writeFileSync(
    'dist/node/index.mjs',
    `import { rl } from './bridge.js';
const { ${names.map((name) => `${name}: _${name}`).join(', ')} } = rl;
export { ${names.map((name) => `_${name} as ${name}`).join(', ')} };
`,
  );
}
