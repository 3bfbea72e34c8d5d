// The example on generated audio, in which each digit is a tone of its own pitch.
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { WaveFile } = require('wavefile');

const example = (name) => join(__dirname, '../../examples/speech', name);
const run = (name, ...args) => execFileSync(process.execPath, [example(name), ...args]).toString();

function tones(digits, { rate = 8000, seconds = 0.1, channels = 1, depth = '16' } = {}) {
  const length = Math.round(rate * seconds);
  const samples = Float64Array.from({ length: digits.length * length }, (_, i) => {
    const envelope = Math.sin((Math.PI * (i % length)) / length) ** 2;
    const hertz = 300 * 1.27 ** digits[Math.floor(i / length)];
    const level = 0.8 * envelope * Math.sin((2 * Math.PI * hertz * i) / rate);
    return depth === '32f'
      ? level
      : Math.round(level * 2 ** (depth - 1)) + (depth === '8' ? 128 : 0);
  });
  const wav = new WaveFile();
  wav.fromScratch(channels, rate, depth, Array(channels).fill(samples));
  return wav;
}

let folder;
let report;

beforeAll(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'rushlight-speech-'));
  for (let digit = 0; digit < 10; digit++) {
    for (const take of [0, 1, 5, 6, 7]) {
      const wav = tones([digit], { seconds: 0.08 + 0.007 * ((take * 3) % 7) });
      fs.writeFileSync(join(folder, `${digit}_tone_${take}.wav`), wav.toBuffer());
    }
  }
  report = run(
    'train.mjs',
    '--data',
    folder,
    '--steps',
    '400',
    '--checkpoint',
    join(folder, 'model.safetensors'),
  );
});

afterAll(() => fs.rmSync(folder, { recursive: true }));

// Untrained, it gets every digit wrong. Telling a repeated digit from a long one takes a longer run.
test('a short run learns the digits', () => {
  expect(Number(report.match(/digit error rate: ([\d.]+)%/)[1])).toBeLessThanOrEqual(25);
});

test('it transcribes any common rate, depth and channel count', () => {
  const formats = [
    { rate: 8000, depth: '16' },
    { rate: 16000, depth: '24', channels: 2 },
    { rate: 44100, depth: '16', channels: 2 },
    { rate: 22050, depth: '8' },
    { rate: 48000, depth: '32f', channels: 6 },
    { rate: 11025, depth: '32' },
  ];
  const files = formats.map((format, i) => {
    fs.writeFileSync(join(folder, `said-${i}.wav`), tones([7, 2, 5], format).toBuffer());
    return join(folder, `said-${i}.wav`);
  });
  const lines = run('transcribe.mjs', join(folder, 'model.safetensors'), ...files);
  expect(lines).toBe(files.map((file) => `${file}: 7 2 5\n`).join(''));
});

test('a file that is not audio gets one clear line', () => {
  const args = [example('transcribe.mjs'), join(folder, 'model.safetensors'), __filename];
  const { status, stderr } = spawnSync(process.execPath, args);
  expect([status, stderr.toString()]).toEqual([
    1,
    expect.stringMatching(/^error: cannot read .* as a WAV file.*\n$/),
  ]);
});

describe('readWav', () => {
  const SCRIPT = `import(process.argv[1])
    .then(({ readWav }) => readWav(process.argv[2]))
    .then((samples) => [...samples], (error) => error.message)
    .then((result) => console.log(JSON.stringify(result)))`;

  /** Reads a file with a 44-byte header, after `edit` has changed its bytes. */
  function read(depth, samples, edit) {
    const wav = new WaveFile();
    wav.fromScratch(1, 8000, depth, samples);
    const bytes = Buffer.from(wav.toBuffer());
    edit?.(bytes);
    const file = join(folder, 'edited.wav');
    fs.writeFileSync(file, bytes);
    const module = pathToFileURL(example('audio.mjs')).href;
    return JSON.parse(execFileSync(process.execPath, ['-e', SCRIPT, module, file]));
  }

  test('leaves out the byte that pads an odd length', () => {
    const samples = read('8', [128, 160, 128, 0], (bytes) => bytes.writeUInt32LE(3, 40));
    expect(samples).toEqual([expect.closeTo(0, 1), 1, expect.closeTo(0, 1)]);
  });

  test.each([
    [0, 0],
    [36, 0],
    [2 ** 32 - 1, 2 ** 32 - 1],
  ])('reads a stream whose header has the sizes %d and %d', (whole, data) => {
    const samples = read('16', [100, -200, 400, 0], (bytes) => {
      bytes.writeUInt32LE(whole, 4);
      bytes.writeUInt32LE(data, 40);
    });
    expect(samples).toEqual([0.25, -0.5, 1, 0]);
  });

  test('refuses a compressed format', () => {
    const MP3 = 0x55;
    expect(read('16', [1, 2], (bytes) => bytes.writeUInt16LE(MP3, 20))).toMatch(/compressed/);
  });
});
