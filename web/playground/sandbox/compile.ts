// Turns a module into a function, and keeps each line where it was.
import { type ImportDeclaration, parse } from 'acorn';

const FILE = 'playground-program.js';
const FRAME = /playground-program\.js:(\d+)/;

type Modules = Record<string, object>;

const failAt = (line: number | undefined, message: string) =>
  Object.assign(new SyntaxError(message), { loc: { line } });

function bind({ source, specifiers, loc }: ImportDeclaration, modules: Modules): string {
  const from = `${source.value}`;
  if (!Object.hasOwn(modules, from)) {
    const known = Object.keys(modules).join(' and ');
    throw failAt(loc?.start.line, `only ${known} can be imported here, not ${from}`);
  }
  const module = `$modules[${JSON.stringify(from)}]`;
  const bindings = specifiers.map((specifier) => {
    const start = `const ${specifier.local.name} = ${module}`;
    if (specifier.type === 'ImportNamespaceSpecifier') return `${start};`;
    const imported =
      specifier.type === 'ImportSpecifier' ? specifier.imported : { name: 'default' };
    const name = 'name' in imported ? imported.name : `${imported.value}`;
    if (name in modules[from]) return `${start}.${name};`;
    const hint = name === 'default' ? `; write import * as ${specifier.local.name}` : '';
    throw failAt(loc?.start.line, `${from} has no export named ${name}${hint}`);
  });
  return bindings.join('');
}

export function compile(code: string, modules: Modules): () => Promise<void> {
  const { body } = parse(code, { ecmaVersion: 'latest', sourceType: 'module', locations: true });
  let [imports, rest] = ['', code];
  for (const node of body) {
    if (node.type.startsWith('Export')) {
      throw failAt(node.loc?.start.line, 'nothing can import this program, so leave out `export`');
    }
    if (node.type !== 'ImportDeclaration') continue;
    imports += bind(node, modules);
    const blank = code.slice(node.start + 1, node.end).replace(/./g, ' ');
    rest = `${rest.slice(0, node.start)};${blank}${rest.slice(node.end)}`;
  }
  const text = `async ($modules) => {'use strict';${imports}${rest}\n}\n//# sourceURL=${FILE}`;
  // biome-ignore lint/security/noGlobalEval: running the user's program is what the sandbox is for
  const program = globalThis.eval(text);
  return () => program(modules);
}

/** The line of the program at which `error` arose, if that is known. */
export function lineOf(error: unknown): number | undefined {
  const { loc, stack } = Object(error);
  return loc?.line ?? (Number(FRAME.exec(stack)?.[1]) || undefined);
}
