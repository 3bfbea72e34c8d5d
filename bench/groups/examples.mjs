// Runs each example as a user would, and notes its time, peak memory and result.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../host.mjs';
import { number, printSection, table } from '../markdown.mjs';

const EXAMPLES = join(ROOT, 'examples');
const REPORT_PEAK =
  'data:text/javascript,process.on("exit",()=>console.log("peak",process.resourceUsage().maxRSS))';

function run(name, [script, ...args], resultPattern) {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ['--import', REPORT_PEAK, join(EXAMPLES, script), ...args],
    { encoding: 'utf8' },
  );
  if (status !== 0) throw new Error(`${script} failed: ${stderr}`);
  const last = (pattern) => [...stdout.matchAll(pattern)].at(-1);
  return {
    name,
    seconds: (performance.now() - start) / 1000,
    peakMiB: last(/peak (\d+)/g)[1] / 1024,
    result: last(resultPattern)[0],
  };
}

function measureExamples() {
  const { FASHION_MNIST, SPOKEN_DIGITS } = process.env;
  const folder = mkdtempSync(join(tmpdir(), 'rushlight-bench-'));
  const pretrained = existsSync(join(EXAMPLES, 'pretrained/node_modules'));
  const accuracy = /test accuracy: [\d.]+%/g;
  const rows = [
    run('Fashion-MNIST sample, 3 epochs', ['fashion-mnist/train.mjs'], accuracy),
    FASHION_MNIST &&
      run(
        'Fashion-MNIST in full, 3 epochs',
        ['fashion-mnist/train.mjs', '--data', FASHION_MNIST],
        accuracy,
      ),
    SPOKEN_DIGITS &&
      run(
        'Spoken digits, 1,500 steps',
        [
          'speech/train.mjs',
          '--data',
          SPOKEN_DIGITS,
          '--checkpoint',
          join(folder, 'digits.safetensors'),
        ],
        /digit error rate: [\d.]+%/g,
      ),
    pretrained && run('ResNet-18 on a photo', ['pretrained/classify.mjs'], /\d+ ms/g),
    pretrained &&
      run(
        'distilgpt2, 200 tokens',
        ['pretrained/generate.mjs', '--tokens', '200', '--seed', '1'],
        /[\d.]+ tokens per second/g,
      ),
  ];
  rmSync(folder, { recursive: true });
  return rows.filter(Boolean);
}

printSection(
  'Examples',
  'The time is that of the whole process, and the memory is its peak resident size.',
  table(
    ['Example', 'Time', 'Peak memory', 'Result'],
    measureExamples().map(({ name, seconds, peakMiB, result }) => [
      name,
      `${number(seconds)} s`,
      `${number(peakMiB)} MiB`,
      result,
    ]),
  ),
);
