import { parseArgs } from 'node:util';

/** Ends the process with a message and no stack, for a fault that is not the program's. */
export function fail(problem) {
  console.error(`error: ${problem.message ?? problem}`);
  process.exit(1);
}

/**
 * Reads `--name value` options. `defaults` names them, and one whose default is a number must be a
 * positive whole number. One whose default is false is a flag. `--help` prints `usage`.
 */
export function readCommandLine(usage, defaults) {
  const options = { help: { type: 'boolean', short: 'h' } };
  for (const [name, fallback] of Object.entries(defaults)) {
    options[name] = { type: fallback === false ? 'boolean' : 'string' };
  }
  let given;
  try {
    given = parseArgs({ options }).values;
  } catch (error) {
    fail(`${error.message}\n\n${usage}`);
  }
  if (given.help) {
    console.log(usage);
    process.exit(0);
  }
  const values = { ...defaults, ...given };
  for (const [name, text] of Object.entries(given)) {
    if (typeof defaults[name] !== 'number') continue;
    if (!/^0*[1-9]\d{0,14}$/.test(text))
      fail(`--${name} must be a positive whole number, not '${text}'`);
    values[name] = Number(text);
  }
  return values;
}
