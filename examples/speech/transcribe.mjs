// Prints the digits spoken in WAV files, with a model that train.mjs saved.
import * as rl from 'rushlight';
import { fail } from '../shared/command-line.mjs';
import { readWav } from './audio.mjs';
import { logMel } from './features.mjs';
import { Transducer } from './model.mjs';

const USAGE = 'Usage: node examples/speech/transcribe.mjs CHECKPOINT WAV...';

const [checkpoint, ...files] = process.argv.slice(2);
if (checkpoint === '--help') console.log(USAGE);
else if (files.length === 0) fail(`a checkpoint and a recording are needed\n\n${USAGE}`);
else await transcribeAll().catch(fail);

async function transcribeAll() {
  await rl.init({ wideVectors: true });
  const saved = await rl.load(checkpoint);
  if (!saved.model) throw new Error(`${checkpoint} is not a checkpoint from train.mjs`);
  const model = new Transducer().eval();
  model.loadStateDict(saved.model);
  for (const file of files) {
    const samples = await readWav(file);
    const digits = rl.scope(() => model.transcribe(logMel(samples)));
    console.log(`${file}: ${digits.join(' ') || '(no digits)'}`);
  }
}
