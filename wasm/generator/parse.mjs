// Reads RL_OP declarations out of C source.

const STRINGS = String.raw`(?:"(?:[^"\\]|\\.)*"\s*)+`;
const DECLARATION = new RegExp(
  String.raw`^RL_OP\(\s*(\w+),\s*(${STRINGS}),\s*(${STRINGS})((?:[^";]|${STRINGS})*)\);`,
  'gm',
);

const FORMS = {
  RL_FUNCTION: ['function'],
  RL_METHOD: ['method'],
  RL_FUNCTIONAL: ['functional'],
  RL_IN_PLACE: ['inPlace'],
  RL_OUT: ['out'],
  RL_FACTORY: ['factory'],
  RL_LINALG: ['linalg'],
  RL_FFT: ['fft'],
  RL_SPECIAL: ['special'],
  RL_USUAL: ['function', 'method'],
  RL_ALL_FORMS: ['function', 'method', 'inPlace', 'out'],
};

/** The forms that put an op in a namespace of the same name. */
export const NAMESPACES = ['linalg', 'fft', 'special'];

const joinLiterals = (source) =>
  source
    .match(/"(?:[^"\\]|\\.)*"/g)
    .map((literal) => JSON.parse(literal))
    .join('');

export const snakeCase = (name) => name.replace(/(?<=[a-z\d])[A-Z]/g, '_$&').toLowerCase();

function parseType(text) {
  const nullable = text.endsWith('?');
  const bare = nullable ? text.slice(0, -1) : text;
  // A word before the braces names the C constants, which otherwise take the parameter's name.
  const [, label, choices] = bare.match(/^(\w+)?\{(.+)\}$/) ?? [];
  if (choices) return { type: 'choice', choices: choices.split('|'), label, nullable };
  const fixed = bare.match(/^int(\??)\[(\d)\]$/);
  if (fixed) return { type: 'ints', length: Number(fixed[2]), holes: fixed[1] === '?', nullable };
  const type = {
    Tensor: { type: 'tensor' },
    'Tensor!': { type: 'tensor', mutated: true },
    Layout: { type: 'tensor', layoutOnly: true },
    Operand: { type: 'operand' },
    Datum: { type: 'datum' },
    Lengths: { type: 'lengths' },
    'Tensor[]': { type: 'tensors' },
    'Tensor...': { type: 'tensors', spread: true },
    int: { type: 'int' },
    'int[]': { type: 'ints' },
    'int...': { type: 'ints', spread: true },
    float: { type: 'float' },
    'float[]': { type: 'ints', ofFloats: true },
    bool: { type: nullable ? 'optionalBool' : 'bool' },
    true: { type: 'bool', only: 'true' },
    false: { type: 'bool', only: 'false' },
    dtype: { type: 'dtype' },
    Generator: { type: 'generator' },
  }[bare];
  if (!type) throw new Error(`unknown type ${text}`);
  return { ...type, nullable };
}

const parseDefault = (text) =>
  text.endsWith('Infinity') ? Number(text) : JSON.parse(text.replaceAll("'", '"'));

function parseParams(text) {
  const params = [];
  let keywordOnly = false;
  for (const part of text ? text.split(/,\s*(?![^[]*\])/) : []) {
    if (part === '*') {
      keywordOnly = true;
      continue;
    }
    const [, type, name, fallback] = part.match(/^(\S+) (\w+)(?:=(.+))?$/) ?? [];
    if (!name) throw new Error(`cannot read the parameter "${part}"`);
    const defaults = fallback === undefined ? {} : { fallback: parseDefault(fallback) };
    params.push({ name, keywordOnly, ...parseType(type), ...defaults });
  }
  if (params.length > 16) throw new Error('an op has at most 16 parameters');
  return params;
}

function parseReturns(text) {
  const simple = { Tensor: 'tensor', 'Tensor[]': 'list', bool: 'bool', '()': 'nothing' }[text];
  if (simple) return { returns: simple };
  if (!/^\(Tensor \w+(, Tensor \w+)+\)$/.test(text)) throw new Error(`unknown result ${text}`);
  return { returns: 'tuple', fields: text.match(/(?<=Tensor )\w+/g) };
}

function placeOf(name, params, field) {
  const index = params.findIndex((param) => param.name === name);
  if (index < 0) throw new Error(`${field} names "${name}", which is not a parameter`);
  return index;
}

function parseSaves(items, params, results) {
  const savedIf = params.map(() => 0);
  let savedResults = 0;
  for (const item of items) {
    const [name, triggers] = item.split(':');
    if (name === 'result' || results.includes(name)) {
      savedResults |= 1 << Math.max(results.indexOf(name), 0);
      continue;
    }
    for (const trigger of triggers?.split(',') ?? [null]) {
      savedIf[placeOf(name, params, 'saves')] |= trigger
        ? 1 << placeOf(trigger, params, 'saves')
        : 0xffff;
    }
  }
  if (savedResults >= 1 << 4) throw new Error('only the first four results can be saved');
  return { savedIf, savedResults };
}

function parseOp([, id, schemaSource, descriptionSource, fields]) {
  const schema = joinLiterals(schemaSource);
  const [, name, paramText, returnText] = schema.match(/^(\w+)\((.*)\) -> (.+)$/) ?? [];
  if (!name) throw new Error(`cannot read the schema "${schema}"`);
  const params = parseParams(paramText);
  const returns = parseReturns(returnText);
  const words = (field) =>
    fields.match(new RegExp(String.raw`\.${field}\s*=([\w\s|&]+)`))?.[1].match(/\w+/g) ?? [];
  const listed = (field) => {
    const text = fields.match(new RegExp(String.raw`\.${field}\s*=\s*(${STRINGS})`))?.[1];
    return text ? joinLiterals(text).split(' ') : [];
  };
  return {
    id,
    name,
    schema: schema.replace(/\w+\{/g, '{'),
    params,
    description: joinLiterals(descriptionSource),
    forms: words('forms').flatMap((form) => FORMS[form]),
    flags: words('flags'),
    grad: words('grad')[0],
    compose: words('compose')[0],
    onComplex: words('on_complex')[0],
    casts: listed('casts').map((cast) => placeOf(cast, params, 'casts')),
    ...returns,
    ...parseSaves(listed('saves'), params, returns.fields ?? []),
  };
}

export function parseOps(source, file) {
  const matches = [...source.matchAll(DECLARATION)];
  if (matches.length !== (source.match(/^RL_OP\(/gm) ?? []).length) {
    throw new Error(
      `${file}: an RL_OP is not of the form RL_OP(id, "schema", "description", ...);`,
    );
  }
  return matches.map((match) => {
    try {
      return { ...parseOp(match), file };
    } catch (error) {
      throw new Error(`${file}: RL_OP(${match[1]}): ${error.message}`);
    }
  });
}
