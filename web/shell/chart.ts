// What the pages' charts have in common.
import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';

export const themed = (name: string) => () =>
  getComputedStyle(document.body).getPropertyValue(name);

export const AXIS = {
  stroke: themed('--soft'),
  grid: { stroke: themed('--line'), width: 1 },
  ticks: { show: false },
  font: '12px system-ui, sans-serif',
};

/** A chart that fills `container`, and follows its size and the colour scheme. */
export function mountChart(
  container: HTMLElement,
  options: Omit<uPlot.Options, 'width' | 'height'>,
): uPlot {
  const size = () => ({ width: container.clientWidth, height: container.clientHeight });
  const resizing = new ResizeObserver(() => chart.setSize(size()));
  const scheme = matchMedia('(prefers-color-scheme: dark)');
  const redraw = () => chart.redraw();
  const unmount = () => {
    resizing.disconnect();
    scheme.removeEventListener('change', redraw);
  };
  const plain = { legend: { show: false }, cursor: { show: false }, hooks: { destroy: [unmount] } };
  const data = options.series.map(() => []) as unknown as uPlot.AlignedData;
  const chart = new uPlot({ ...size(), ...plain, ...options }, data, container);
  resizing.observe(container);
  scheme.addEventListener('change', redraw);
  return chart;
}
