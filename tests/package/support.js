const { execFile } = require('node:child_process');
const { join } = require('node:path');
const { stripVTControlCharacters } = require('node:util');

const ROOT = join(__dirname, '../..');

// What make, npm and Jest set for this run is not what a user's shell has.
const userEnvironment = () =>
  Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(MAKE|MFLAGS|JEST_|NODE_ENV|npm_(package|lifecycle|config_local))/.test(name),
    ),
  );

/** Runs a program until it exits by itself, and gives its output. A failure shows all of it. */
const run = (program, args, { cwd = process.env.APP, timeout = 150_000 } = {}) =>
  new Promise((resolve, reject) => {
    execFile(program, args, { cwd, timeout, env: userEnvironment() }, (error, ...output) => {
      // Where CI is set, tools such as Vite colour their output even into a pipe.
      const [stdout, stderr] = output.map(stripVTControlCharacters);
      if (error) reject(new Error(`${error.message}\n${stdout}`));
      else resolve({ stdout, stderr });
    });
  });

const npmInstall = (source, options) =>
  run('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', source], options);

/** What app/train.mjs reports when all went well. */
const trained = (threads) => ({
  learned: true,
  restored: true,
  profiled: true,
  onnx: true,
  threads,
});

module.exports = {
  ROOT,
  inApp: (...parts) => join(process.env.APP, ...parts),
  mainTool: (name) => join(ROOT, 'node_modules/.bin', name),
  ownTool: (name) => join(__dirname, 'node_modules/.bin', name),
  npmInstall,
  run,
  trained,
};
