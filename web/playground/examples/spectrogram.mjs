// A rising chirp, a tone with vibrato, and a little noise.
import * as rl from 'rushlight';

const RATE = 8000;
const t = rl.linspace(0, 2, 2 * RATE);
const tone = (cycles) => cycles.mul(2 * Math.PI).sin();

const chirp = tone(t.square().mul(900));
const vibrato = tone(t.mul(2500).add(tone(t.mul(3)).mul(15)));
const sound = chirp.add(vibrato).add(rl.randnLike(t).mul(0.05));

const power = rl.audio.spectrogram(sound, { nFft: 256, hopLength: 64 });
const decibels = power.clampMin(1e-2).log10().mul(10);
show(decibels.flip(0), 'Decibels');

const hertz = rl.linspace(0, RATE / 2, 129);
plot({ 'at 0.5 s': decibels.index(':', 62) }, { x: hertz });
console.log('frequencies and frames:', power.shape);
