// Shows the model before and after: its accuracy, its maps and its answers.
import { byId, element, setText } from '../shell/dom';
import { formatPercent } from '../shell/format';
import { colourKey, tone } from '../shell/keys';
import { type Column, sortableTable } from '../shell/table';
import type { Survey } from './learner';
import type { Lesson, Line } from './lines';

const MARGIN = 40;
const RADIUS = 10;
const REACH = 40;
const MOST_ANSWERS = 4;
const MAP_HINT =
  'Each dot is a line, placed by the two main directions of its embedding. Rings were held out. Point at one to read it.';

/** Places values between the margins of a side of this length. */
function spread(values: number[], length: number): number[] {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return values.map(
    (value) => MARGIN + ((value - least) / (most - least || 1)) * (length - 2 * MARGIN),
  );
}

function drawMap(canvas: HTMLCanvasElement, { labels, lines }: Lesson, survey: Survey): void {
  const xs = spread(
    survey.map(({ x }) => x),
    canvas.width,
  );
  const ys = spread(
    survey.map(({ y }) => y),
    canvas.height,
  );
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  const style = getComputedStyle(canvas);
  pen.clearRect(0, 0, canvas.width, canvas.height);
  Object.assign(pen, { lineWidth: 4, globalAlpha: 0.85 });
  for (const [i, { label, isHeldOut }] of lines.entries()) {
    pen.fillStyle = pen.strokeStyle = style.getPropertyValue(tone(label));
    pen.beginPath();
    pen.arc(xs[i], ys[i], RADIUS, 0, 2 * Math.PI);
    if (isHeldOut) pen.stroke();
    else pen.fill();
  }

  canvas.onpointermove = canvas.onpointerdown = ({ offsetX, offsetY }) => {
    const scale = canvas.width / canvas.clientWidth;
    const distances = xs.map((x, i) => Math.hypot(x - offsetX * scale, ys[i] - offsetY * scale));
    const line = lines[distances.indexOf(Math.min(REACH, ...distances))];
    setText('pointed', line ? `${line.text} (${labels[line.label]})` : MAP_HINT);
  };
}

export function showResults(lesson: Lesson, surveys: { before: Survey; after: Survey }): void {
  const { labels, lines } = lesson;
  const heldOut = lines.map((line, i) => ({ ...line, i })).filter(({ isHeldOut }) => isHeldOut);
  const columns: Column<Line & { i: number }>[] = [
    { title: 'Line', value: ({ text }) => text },
    { title: 'Label', value: ({ label }) => labels[label] },
  ];
  for (const [when, title] of [
    ['before', 'Before'],
    ['after', 'After'],
  ] as const) {
    const survey = surveys[when];
    const right = heldOut.filter(({ label, i }) => survey[i].guess === label).length;
    const count = element('span', { className: 'note' }, ` ${right} of ${heldOut.length}`);
    byId(`accuracy-${when}`).replaceChildren(formatPercent(right / heldOut.length), count);
    drawMap(byId(`map-${when}`), lesson, survey);
    columns.push({
      title,
      value: ({ i }) => labels[survey[i].guess],
      show({ label, i }) {
        const [className, sign] = survey[i].guess === label ? ['right', '✓'] : ['wrong', '✗'];
        return element('span', { className }, `${sign} ${labels[survey[i].guess]}`);
      },
    });
  }
  byId('legend').replaceChildren(...labels.map(colourKey));
  setText('pointed', MAP_HINT);
  const mistakes = ({ label, i }: Line & { i: number }) =>
    [surveys.before, surveys.after].filter((survey) => survey[i].guess !== label).length;
  const hardestFirst = heldOut.toSorted((a, b) => mistakes(b) - mistakes(a));
  byId('held-out').replaceChildren(sortableTable('Held-out lines', columns, hardestFirst));
  byId('results').hidden = false;
}

export function showAnswer(labels: string[], chances: number[]): void {
  const best = [...chances.keys()].sort((a, b) => chances[b] - chances[a]).slice(0, MOST_ANSWERS);
  const keys = best.map((i) => colourKey(`${labels[i]} ${Math.round(100 * chances[i])}%`, i));
  byId('answer').replaceChildren(element('p', { className: 'row' }, ...keys));
}
