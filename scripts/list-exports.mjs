// @ts-check
// Prints every name that the built declarations export: values, types and the members of classes.
// With --inherited, a class also lists the members of the exported classes that it extends.
import ts from 'typescript';

const ENTRIES = { rl: 'dist/types/index.d.ts', onnx: 'dist/types/onnx/index.d.ts' };

const program = ts.createProgram(Object.values(ENTRIES), { types: [], lib: ['lib.es2022.d.ts'] });
const checker = program.getTypeChecker();

/** @param {ts.Symbol} member */
const isPublic = ({ name, valueDeclaration: node }) =>
  node?.getSourceFile().fileName.includes('dist/types/') &&
  !/^(#|__)/.test(name) &&
  !(ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private);

/**
 * @param {ts.Symbol} namespace @param {string} prefix
 * @returns {{symbol: ts.Symbol, path: string, title: string}[]}
 */
const exportsOf = (namespace, prefix) =>
  checker.getExportsOfModule(namespace).flatMap((exported) => {
    const isAlias = exported.flags & ts.SymbolFlags.Alias;
    const symbol = isAlias ? checker.getAliasedSymbol(exported) : exported;
    const path = `${prefix}.${exported.name}`;
    if (symbol.flags & ts.SymbolFlags.ValueModule) return exportsOf(symbol, path);
    const isValue = checker.getTypeOfSymbol(namespace).getProperty(exported.name);
    return { symbol, path, title: isValue ? path : `type ${path}` };
  });

const exported = Object.entries(ENTRIES).flatMap(([prefix, file]) => {
  const source = /** @type {ts.SourceFile} */ (program.getSourceFile(file));
  return exportsOf(/** @type {ts.Symbol} */ (checker.getSymbolAtLocation(source)), prefix);
});

/** @type {Set<ts.Node | undefined>} */
const declarations = new Set(exported.map(({ symbol }) => symbol.valueDeclaration));

/** @param {ts.Symbol} owner @param {ts.Symbol} member */
function isListedElsewhere(owner, member) {
  const home = member.valueDeclaration?.parent;
  return home !== owner.valueDeclaration && declarations.has(home);
}

const names = exported.flatMap(({ symbol, path, title }) => {
  if (!(symbol.flags & ts.SymbolFlags.Class)) return title;
  /** @param {ts.Type} type @param {string} separator */
  const members = (type, separator) =>
    type
      .getProperties()
      .filter(isPublic)
      .filter(
        (member) => process.argv.includes('--inherited') || !isListedElsewhere(symbol, member),
      )
      .map(({ name }) => path + separator + name);
  return [
    title,
    ...members(checker.getTypeOfSymbol(symbol), '.'),
    ...members(checker.getDeclaredTypeOfSymbol(symbol), '#'),
  ];
});
console.log(names.sort().join('\n'));
