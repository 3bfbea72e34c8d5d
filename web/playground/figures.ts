// The pictures and charts of one run, by title.
import uPlot from 'uplot';
import { AXIS, mountChart, themed } from '../shell/chart';
import { byId, element } from '../shell/dom';
import { formatNumber } from '../shell/format';
import { colourKey, tone } from '../shell/keys';
import type { Chart, Curve, Picture } from './sandbox/protocol';

const figures = new Map<string, { figure: HTMLElement; plot?: uPlot; layout?: string }>();

function figureFor(key: string) {
  const entry = figures.get(key) ?? { figure: byId('figures').appendChild(element('figure')) };
  figures.set(key, entry);
  return entry;
}

export function clearFigures(): void {
  for (const { plot } of figures.values()) plot?.destroy();
  figures.clear();
  byId('figures').replaceChildren();
}

export function drawPicture({ id, title, note, image }: Picture): void {
  const { width, height } = image;
  const canvas = element('canvas', { width, height, role: 'img', ariaLabel: `${title} ${note}` });
  canvas.getContext('2d')?.putImageData(image, 0, 0);
  const caption = element(
    'figcaption',
    {},
    `${title} `,
    element('span', { className: 'note' }, note),
  );
  figureFor(id).figure.replaceChildren(caption, canvas);
}

const seriesOf = ({ dots }: Curve, i: number): uPlot.Series => ({
  stroke: themed(tone(i)),
  width: 2,
  spanGaps: true,
  ...(dots && { paths: () => null }),
  points: { show: dots || ((plot) => plot.data[0].length === 1), size: 5, fill: themed(tone(i)) },
});

/** uPlot wants rising x, and null for what cannot be drawn. */
function tableOf({ x, y }: Curve, log: boolean): uPlot.AlignedData {
  const order = [...x.keys()].filter((i) => Number.isFinite(x[i])).sort((a, b) => x[a] - x[b]);
  const isDrawn = (value: number) => Number.isFinite(value) && (!log || value > 0);
  return [order.map((i) => x[i]), order.map((i) => (isDrawn(y[i]) ? y[i] : null))];
}

const tickLabel = (value: number | null): string => {
  if (value === null) return '';
  return value !== 0 && Math.abs(value) < 1e-3
    ? Number(value.toPrecision(3)).toExponential()
    : formatNumber(value);
};

export function drawChart({ id, title, log, curves }: Chart): void {
  const entry = figureFor(id);
  const layout = JSON.stringify([log, curves.map(({ name, dots }) => [name, dots])]);
  if (layout !== entry.layout) {
    entry.plot?.destroy();
    const ariaLabel = `A chart of ${curves.map(({ name }) => name).join(', ')}`;
    const container = element('div', { className: 'chart', role: 'img', ariaLabel });
    const keys = curves.map(({ name }, i) => colourKey(name, i));
    entry.figure.replaceChildren(
      element('figcaption', { className: 'row' }, title, ...keys),
      container,
    );
    entry.layout = layout;
    entry.plot = mountChart(container, {
      scales: { x: { time: false }, y: { distr: log ? 3 : 1 } },
      axes: [
        { ...AXIS, size: 26 },
        { ...AXIS, size: 50, values: (_, ticks) => ticks.map(tickLabel) },
      ],
      series: [{}, ...curves.map(seriesOf)],
    });
  }
  entry.plot?.setData(uPlot.join(curves.map((curve) => tableOf(curve, log))));
}
