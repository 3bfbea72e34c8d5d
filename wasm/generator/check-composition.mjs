// @ts-check
// Code in `.grad` and `.compose` is recorded, so an element that it reads or writes by itself would
// be missing from the next derivative, silently. This follows everything that such code can reach,
// and refuses what is not an op or a question about shapes and dtypes.

/** @typedef {{id: string, file: string, forms: string[], flags: string[], grad?: string, compose?: string, onComplex?: string}} Op */
/** @typedef {{name: string, file: string, text: string, shared: boolean}} Definition */
/** @typedef {Map<string, string>} Texts The text of each file, by its path. */

// All that these declare is safe.
const SAFE_HEADERS = ['shape', 'dtype', 'error', 'call', 'object', 'overlap']
  .map((name) => `src/core/${name}.h`)
  .concat('src/dispatch/dispatch.h');

const SAFE_FUNCTIONS =
  `rl_nth rl_shape rl_strides rl_shape_text rl_item_size rl_dim_size rl_copy_shape
  rl_copy_strides rl_dense_strides rl_offset_range rl_result_dtype rl_promoted_dtype rl_float rl_int
  rl_boolean rl_complex_number rl_parts_layout
  rl_number_value rl_read_int rl_check_same_dtype rl_check_writable rl_requires_grad
  rl_needs_grad rl_give_grad rl_no_second_derivative rl_min_size rl_max_size rl_ceil_div`.split(
    /\s+/,
  );

/** @param {string} source */
const withoutText = (source) => source.replace(/\/\/.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\]|\\.)'/g, '');

/**
 * As clang-format lays them out, definitions start at the margin and nothing inside them does.
 * @type {(file: string, source: string) => Definition[]}
 */
function definitionsIn(file, source) {
  return withoutText(source)
    .split(/^(?=[\w#])/m)
    .flatMap((text) => {
      const name = text
        .match(/^#define (\w+)|(\w+)(?:\[\w*\])* =|(\w+)\([^;]*?\) \{/)
        ?.slice(1)
        .find(Boolean);
      const shared = file.endsWith('.h') || !/^(static|RL_INLINE|#)/.test(text);
      return name && !/^RL_\w+\(/.test(text) ? [{ name, file, text, shared }] : [];
    });
}

/** @param {Texts} headers */
function unsafeFunctions(headers) {
  /** @param {string[]} files */
  const declaredIn = (files) =>
    files.flatMap((file) => withoutText(headers.get(file) ?? '').match(/\brl_\w+(?=\()/g) ?? []);
  const safe = new Set([...declaredIn(SAFE_HEADERS), ...SAFE_FUNCTIONS]);
  return new Set(declaredIn([...headers.keys()]).filter((name) => !safe.has(name)));
}

/**
 * Comparisons and the like are public. An internal op that lacks a gradient is probably a slip.
 * @param {Op} op
 */
const losesGradient = (op) =>
  op.forms.length === 0 && !op.grad && !op.compose && !op.flags.includes('RL_CONSTANT');

/**
 * Returns a line for each breach. `sources` has src/ops, and `headers` all other headers.
 * @type {(ops: Op[], sources: Texts, headers: Texts) => string[]}
 */
export function checkComposition(ops, sources, headers) {
  /** @type {Map<string, Definition>} */
  const definitions = new Map();
  for (const definition of [...sources].flatMap(([file, source]) => definitionsIn(file, source))) {
    definitions.set(`${definition.file} ${definition.name}`, definition);
    if (definition.shared) definitions.set(definition.name, definition);
  }
  const opsByFunction = new Map(ops.map((op) => [`rl_${op.id}`, op]));
  const unsafe = unsafeFunctions(headers);
  const seen = new Set();
  /** @type {string[]} */
  const problems = [];

  /** @type {(name: string, file: string, path: string[]) => void} */
  function follow(name, file, path) {
    /** @param {string} what */
    const complain = (what) => problems.push(`${file}: ${path.join(' > ')} ${what}`);
    const op = opsByFunction.get(name);
    const definition = definitions.get(`${file} ${name}`) ?? definitions.get(name);
    if (op) {
      if (losesGradient(op)) complain(`calls ${name}, which needs .grad, .compose or RL_CONSTANT`);
    } else if (!definition) {
      if (unsafe.has(name)) complain(`calls ${name}, which is not an op`);
    } else if (!seen.has(definition)) {
      seen.add(definition);
      const { text } = definition;
      if (/(->|\.)(data|storage)\b/.test(text)) complain(`> ${name} touches a tensor's memory`);
      /** @type {string[]} */
      const variables = text.match(/(?<![.\w])\w+(?= = )/g) ?? [];
      for (const word of new Set(text.match(/(?<![.\w]|->)[A-Za-z_]\w*/g))) {
        if (!variables.includes(word)) follow(word, definition.file, [...path, name]);
      }
    }
  }

  for (const op of ops) {
    for (const name of [op.grad ?? [], op.compose ?? [], op.onComplex ?? []].flat()) {
      const known = definitions.has(`${op.file} ${name}`) || definitions.has(name);
      if (known) follow(name, op.file, [`RL_OP(${op.id})`]);
      else if (!SAFE_FUNCTIONS.includes(name))
        problems.push(
          `${op.file}: RL_OP(${op.id}) names ${name}, which is not written out as a function`,
        );
    }
  }
  // The ops that autograd makes for itself are plain structs.
  for (const [file, source] of sources) {
    for (const [, id] of source.matchAll(/^const rl_op (\w+) =/gm)) follow(id, file, []);
  }
  return problems;
}
