const { readdirSync, readFileSync } = require('node:fs');
const { join, posix } = require('node:path');

const JS = join(__dirname, '../../js');

// The generated files are the tables of the folders that they serve.
function folderOf(path) {
  if (path.startsWith('generated/')) return /^generated\/dtypes/.test(path) ? 'runtime' : 'tensor';
  return path.includes('/') ? path.split('/')[0] : '.';
}

/** For each folder of js/, the others that it imports, types included, and one file that does. */
function folderGraph() {
  const graph = new Map();
  for (const file of readdirSync(JS, { recursive: true }).filter((name) => /\.ts$/.test(name))) {
    const source = readFileSync(join(JS, file), 'utf8');
    const edges = graph.get(folderOf(file)) ?? new Map();
    for (const [, path] of source.matchAll(/(?:from |import |import\(|require\()'(\.[^']*)'/g)) {
      edges.set(folderOf(posix.join(posix.dirname(file), path)), file);
    }
    edges.delete(folderOf(file));
    graph.set(folderOf(file), edges);
  }
  return graph;
}

/** The files along a cycle through `start`, or null. */
function cycleThrough(graph, start) {
  const routes = new Map([[start, []]]);
  for (const [folder, route] of routes) {
    for (const [next, file] of graph.get(folder) ?? []) {
      if (next === start) return [...route, file];
      if (!routes.has(next)) routes.set(next, [...route, file]);
    }
  }
  return null;
}

test('no folder of js/ imports one that imports it', () => {
  const graph = folderGraph();
  expect([...graph.keys()].map((folder) => cycleThrough(graph, folder)).filter(Boolean)).toEqual(
    [],
  );
});

test('an import of the index from the runtime would be found', () => {
  const graph = folderGraph();
  graph.get('runtime').set('.', 'runtime/core.ts');
  expect(cycleThrough(graph, 'runtime')).toEqual(['runtime/core.ts', expect.any(String)]);
});
