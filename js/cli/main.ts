// The `rushlight` command.
import { parseArgs } from 'node:util';
import { printable } from '../runtime/printable';
import { inspect } from './inspect';

declare const RUSHLIGHT_VERSION: string;

const HELP = `Usage: rushlight inspect FILE [options]

Shows a core dump's reason, frames, recent ops and tensors, or lists the tensors
of a .safetensors, .npy, .npz or torch.save file, or of an index of shards.
For an .onnx model it lists the inputs, outputs, weights and unsupported operators.

Options:
  -t, --tensor ID_OR_NAME  Print the values of one tensor
  -o, --save FILE.npy      Save that tensor instead
      --json               Print JSON
  -h, --help               Show this text
  -v, --version            Show the version

Exit status: 0 on success, 1 if the file or tensor cannot be read, 2 on bad usage.`;

/** Throws on bad usage, and otherwise returns what to do. */
function readCommand(): () => Promise<string> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      tensor: { type: 'string', short: 't' },
      save: { type: 'string', short: 'o' },
      json: { type: 'boolean' },
      help: { type: 'boolean', short: 'h' },
      version: { type: 'boolean', short: 'v' },
    },
  });
  const [command, ...files] = positionals;
  if (values.help || command === 'help') return async () => HELP;
  if (values.version) return async () => RUSHLIGHT_VERSION;
  if (command !== 'inspect') {
    throw new Error(command === undefined ? 'no command given' : `unknown command '${command}'`);
  }
  if (files.length !== 1) throw new Error('inspect takes one file');
  if (values.save !== undefined && values.tensor === undefined) {
    throw new Error('--save needs --tensor');
  }
  if (values.save?.endsWith('.npy') === false) throw new Error('--save takes a .npy file name');
  return () => inspect(files[0], values);
}

function fail(status: number, error: unknown): void {
  console.error(`rushlight: ${printable((error as Error).message)}`);
  process.exitCode = status;
}

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error) => error.code === 'EPIPE' || fail(1, error));

try {
  readCommand()().then(
    (output) => process.stdout.write(`${output}\n`),
    (error) => fail(1, error),
  );
} catch (error) {
  fail(2, error);
  console.error("Try 'rushlight --help'.");
}
