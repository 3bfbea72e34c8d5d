// Says what holds the memory, and gives only the advice that could make this request fit.
import { RushlightError } from './errors';
import { explainStatus } from './failure';
import { scopedHandles } from './handle';
import { ledger } from './leases';
import { LEAST_MEMORY } from './memory';
import { recentBytes } from './pacing';

const MOST_MEMORY = 2 ** 32;

// Fewer tensors than this are what one step needs, and not what a loop has left behind.
const FEWEST_LEFT_BEHIND = 4;

// Below this share of the room, what tensors hold does not explain the failure.
const FULL_SHARE = 0.9;

const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MiB`;

explainStatus('OUT_OF_MEMORY', (message, { exports, memoryLimit }) => {
  const wanted = Number(message.match(/(\d+) bytes/)?.[1] ?? 0);
  const held = exports.allocatedBytes() >>> 0;
  const handles = exports.liveTensors();
  const scoped = scopedHandles();
  const views = ledger.leases.filter(({ address, isView }) => isView && address !== 0).length;
  const holders = `${handles} tensors${scoped ? ` (${scoped} in open scopes)` : ''}${views ? `, ${views} \`data\` views` : ''} and their graphs`;
  const lines = [
    `${message}. The limit is ${mebibytes(memoryLimit)}, of which ${holders} hold ${mebibytes(held)}`,
  ];

  const room = memoryLimit - LEAST_MEMORY;
  if (wanted + held < room * FULL_SHARE)
    lines.push('The rest is scratch space, or lies in pieces that are too small');
  const shortfall = Math.max(wanted + held - room, 1);
  if (wanted <= room && recentBytes() >= shortfall) {
    if (handles - scoped + views >= FEWEST_LEFT_BEHIND) {
      const scopes = views > handles - scoped ? '' : ', or put rl.scope() around each';
      lines.push(
        `Dropped tensors and views are freed only after the event loop turns, and awaiting a settled promise does not turn it: \`await rl.collect()\` between steps${scopes}`,
      );
    }
    if (scoped >= FEWEST_LEFT_BEHIND)
      lines.push('A scope frees nothing until it ends: give each step an rl.scope() of its own');
  }
  const remedies = [
    wanted > room ? 'Use smaller tensors' : 'Hold fewer or smaller tensors at once',
  ];
  if (memoryLimit < MOST_MEMORY && wanted < MOST_MEMORY) remedies.push("raise init's maxMemory");
  lines.push(remedies.join(', or '));
  return new RushlightError('OUT_OF_MEMORY', lines.join('. '));
});
