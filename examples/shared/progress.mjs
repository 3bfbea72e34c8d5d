import { SingleBar } from 'cli-progress';

/**
 * A progress bar for one epoch of `loader`, with the recent loss and the `unit`s per second. Outside
 * a terminal it prints a line every few seconds.
 */
export function progressBar(title, loader, unit) {
  const bar = new SingleBar({
    format: `${title} [{bar}] {value}/{total}  loss {loss}  {rate} ${unit}/s`,
    barsize: 24,
    stream: process.stdout,
    noTTYOutput: true,
    notTTYSchedule: 5000,
    linewrap: true,
  });
  bar.start(loader.length, loader.stateDict().step, { loss: '-', rate: '-' });
  const start = performance.now();
  let recentLoss;
  let count = 0;
  return {
    /** Records a step that took `size` units. */
    step(loss, size) {
      recentLoss = 0.9 * (recentLoss ?? loss) + 0.1 * loss;
      count += size;
      const rate = Math.round((1000 * count) / (performance.now() - start));
      bar.increment({ loss: recentLoss.toFixed(3), rate });
    },
    stop: () => bar.stop(),
  };
}
