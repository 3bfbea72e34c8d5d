// Shows a profiled step as a timeline and a table.
import { byId, download, element, setText } from '../shell/dom';
import { formatBytes, formatCount, formatMicroseconds, plural } from '../shell/format';
import { roveFocus } from '../shell/roving';
import { type Column, sortableTable } from '../shell/table';
import type { ProfileRow, ProfileSummary, Span } from './summary';

const TICKS = 8;

function describe({ name, start, duration, shapes }: Span): string {
  const inputs = shapes.map((shape) => JSON.stringify(shape)).join(' ');
  const timing = `${formatMicroseconds(duration)}, from ${formatMicroseconds(start)}`;
  return `${name}: ${timing}${inputs && `, on ${inputs}`}`;
}

function drawTimeline({ spans, duration }: ProfileSummary): void {
  const percent = (time: number) => `${(100 * time) / duration}%`;
  const bars = spans.map((span) => {
    const text = describe(span);
    const explain = () => setText('span-details', text);
    const bar = element(
      'button',
      { className: span.kind, ariaLabel: text, onfocus: explain, onpointerenter: explain },
      element('span', {}, span.name.replace('nn.Module: ', '')),
    );
    Object.assign(bar.style, { left: percent(span.start), width: percent(span.duration) });
    bar.style.setProperty('--depth', `${span.depth}`);
    return bar;
  });

  const ticks = Array.from({ length: TICKS }, (_, i) => {
    const time = (i * duration) / TICKS;
    const tick = element('span', { className: 'tick' }, `${(time / 1000).toFixed(1)} ms`);
    tick.style.left = percent(time);
    return tick;
  });

  const track = element('div', { role: 'group', ariaLabel: 'Timeline' }, ...ticks, ...bars);
  track.style.setProperty('--depth', `${Math.max(...spans.map(({ depth }) => depth)) + 1}`);
  roveFocus(track);
  byId('timeline').replaceChildren(track);
  setText('span-details', 'Point at a bar, or move through them with the arrow keys.');

  const zoom = byId<HTMLInputElement>('zoom');
  const applyZoom = () => track.style.setProperty('--zoom', `${2 ** zoom.valueAsNumber}`);
  zoom.oninput = applyZoom;
  applyZoom();
}

const column = (
  title: string,
  value: (row: ProfileRow) => number,
  format: (value: number) => string,
): Column<ProfileRow> => ({ title, value, show: (row) => format(value(row)) });

function drawTable({ rows }: ProfileSummary): void {
  const total = rows.reduce((sum, { selfTime }) => sum + selfTime, 0);
  const share = (time: number) => `${((100 * time) / total).toFixed(1)}%`;
  const columns: Column<ProfileRow>[] = [
    { title: 'Name', value: (row) => row.name },
    column('Self time', (row) => row.selfTime, formatMicroseconds),
    column('Share', (row) => row.selfTime, share),
    column('Total time', (row) => row.totalTime, formatMicroseconds),
    column('Calls', (row) => row.calls, formatCount),
    column('FLOPs', (row) => row.flops, formatCount),
    column('Peak memory', (row) => row.peakBytes, formatBytes),
  ];
  byId('profile-table').replaceChildren(sortableTable('Time by op', columns, rows, 'Self time'));
}

export function showProfile(summary: ProfileSummary): void {
  const { spans, duration, clockResolution, trace } = summary;
  setText(
    'profile-summary',
    `${plural(spans.length, 'event')} in ${formatMicroseconds(duration)}, on a clock that ticks ` +
      `every ${formatCount(clockResolution)} µs. The trace opens in Perfetto and in Chrome’s DevTools.`,
  );
  drawTimeline(summary);
  drawTable(summary);
  byId('download-trace').onclick = () => download('rushlight-trace.json', trace);
  const report = byId('profile-report');
  report.hidden = false;
  report.focus();
}
