const { copyFileSync } = require('node:fs');
const { join } = require('node:path');
const { ROOT, inApp, ownTool, run } = require('./support');

const ts = require(join(ROOT, 'node_modules/typescript'));
// attw brings a compiler from before typed arrays were generic.
const olderTs = require('typescript');

function compile(files, settings, compiler = ts) {
  const json = { strict: true, noEmit: true, target: 'es2022', types: [], ...settings };
  const { options } = compiler.convertCompilerOptionsFromJson(json, inApp());
  return compiler.createProgram(
    files.map((file) => inApp(file)),
    options,
  );
}

const NODE_TYPES = { types: ['node'], typeRoots: [join(ROOT, 'node_modules/@types')] };

beforeAll(() => {
  for (const copy of ['typed.mts', 'typed.cts']) copyFileSync(inApp('typed.ts'), inApp(copy));
});

test.each([
  ['node16', ts, ['typed.mts', 'typed.cts'], { module: 'node16', lib: ['es2022'] }],
  ['nodenext', ts, ['typed.mts'], { module: 'nodenext', lib: ['es2022'], ...NODE_TYPES }],
  ['bundler', ts, ['typed.ts'], { module: 'esnext', moduleResolution: 'bundler' }],
  ['an older compiler', olderTs, ['typed.cts'], { module: 'commonjs', lib: ['es2022'] }],
])('strict TypeScript: %s', (_, compiler, files, settings) => {
  const host = { getCurrentDirectory: inApp, getCanonicalFileName: String, getNewLine: () => '\n' };
  const diagnostics = compiler.getPreEmitDiagnostics(compile(files, settings, compiler));
  expect(compiler.formatDiagnostics(diagnostics, host)).toBe('');
});

test('attw finds no problem', async () => {
  const { stdout } = await run(ownTool('attw'), [
    process.env.TARBALL,
    '--no-definitely-typed',
    '--entrypoints',
    '.',
    './onnx',
  ]);
  expect(stdout).toContain('No problems found');
});

describe('the declarations', () => {
  const declared = [];
  const undocumented = new Set();

  beforeAll(() => {
    const program = compile(['typed.cts'], { module: 'node16', lib: ['es2022'] });
    const checker = program.getTypeChecker();
    const isOurs = (node) => node.getSourceFile().fileName.includes('/rushlight/dist/');
    const isPublic = (node) =>
      !(ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private) &&
      !(node.name && ts.isPrivateIdentifier(node.name));
    const checkComment = (symbol, path) => {
      if (symbol.getDocumentationComment(checker).length === 0) undocumented.add(path);
    };
    const visit = (namespace, prefix) => {
      for (const exported of checker.getExportsOfModule(namespace)) {
        const isAlias = exported.flags & ts.SymbolFlags.Alias;
        const symbol = isAlias ? checker.getAliasedSymbol(exported) : exported;
        const path = prefix + exported.name;
        if (symbol.flags & ts.SymbolFlags.ValueModule) {
          visit(symbol, `${path}.`);
          continue;
        }
        if (checker.getTypeOfSymbol(namespace).getProperty(exported.name)) declared.push(path);
        checkComment(symbol, path);
        if (!(symbol.flags & ts.SymbolFlags.Class)) continue;
        for (const member of checker.getDeclaredTypeOfSymbol(symbol).getProperties()) {
          const node = member.declarations?.[0];
          if (!node || !isOurs(node) || !isPublic(node) || member.name.startsWith('__@')) continue;
          if (ts.isPropertyDeclaration(node) || ts.isPropertySignature(node)) continue;
          checkComment(member, `${node.parent.name?.text}#${member.name}`);
        }
      }
    };
    const entry = program.getSourceFile(inApp('node_modules/rushlight/dist/types/index.d.ts'));
    visit(checker.getSymbolAtLocation(entry), '');
  });

  test('name exactly the values that the library exports', () => {
    const paths = (namespace, prefix) =>
      Object.entries(namespace).flatMap(([name, value]) =>
        typeof value === 'object' ? paths(value, `${prefix}${name}.`) : prefix + name,
      );
    expect(paths(require(inApp('node_modules/rushlight')), '').sort()).toEqual(declared.sort());
  });

  test('describe every export and every method', () => {
    expect([...undocumented].join(' ')).toBe('');
  });
});
