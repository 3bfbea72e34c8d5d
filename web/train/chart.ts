import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';

const SMOOTHING = 0.85;
const FEWEST_STEPS = 60;
const LEAST_TOP = 2.5;

const themed = (name: string) => () => getComputedStyle(document.body).getPropertyValue(name);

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
  const size = () => ({ width: container.clientWidth, height: container.clientHeight });
  const axis = {
    stroke: themed('--soft'),
    grid: { stroke: themed('--line'), width: 1 },
    ticks: { show: false },
    font: '12px system-ui, sans-serif',
  };
  const chart = new uPlot(
    {
      ...size(),
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { time: false, range: (_, _first, last) => [0, Math.max(last ?? 0, FEWEST_STEPS)] },
        y: { range: (_, _least, most) => [0, Math.max(most ?? 0, LEAST_TOP)] },
      },
      axes: [
        { ...axis, size: 26, label: 'step', labelSize: 16, labelFont: axis.font },
        { ...axis, size: 34, space: 50 },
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
    },
    [[], [], []],
    container,
  );
  new ResizeObserver(() => chart.setSize(size())).observe(container);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => chart.redraw());
  return (losses) => chart.setData([losses.map((_, i) => i + 1), losses, smooth(losses)]);
}
