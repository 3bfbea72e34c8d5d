import { AXIS, mountChart, themed } from '../shell/chart';

const SMOOTHING = 0.85;
const FEWEST_STEPS = 60;
const LEAST_TOP = 2.5;

/** An exponential average, corrected for its start at zero. */
function smooth(values: number[]): number[] {
  let average = 0;
  return values.map((value, i) => {
    average = SMOOTHING * average + (1 - SMOOTHING) * value;
    return average / (1 - SMOOTHING ** (i + 1));
  });
}

/** Fills `container` with a chart, and returns the function that draws losses in it. */
export function createChart(container: HTMLElement): (losses: number[]) => void {
  const chart = mountChart(container, {
    scales: {
      x: { time: false, range: (_, _first, last) => [0, Math.max(last ?? 0, FEWEST_STEPS)] },
      y: { range: (_, _least, most) => [0, Math.max(most ?? 0, LEAST_TOP)] },
    },
    axes: [
      { ...AXIS, size: 26, label: 'step', labelSize: 16, labelFont: AXIS.font },
      { ...AXIS, size: 34, space: 50 },
    ],
    series: [
      {},
      {
        stroke: themed('--edge'),
        width: 1,
        points: { show: (plot) => plot.data[0].length === 1 },
      },
      {
        stroke: themed('--flame-fill'),
        fill: themed('--glow'),
        width: 2.5,
        points: { show: false },
      },
    ],
  });
  return (losses) => chart.setData([losses.map((_, i) => i + 1), losses, smooth(losses)]);
}
