// Shows the contents of a dump or a weights file.
import { element, facts } from '../shell/dom';
import { formatCount, formatShape, messageOf, plural } from '../shell/format';
import { type Column, sortableTable } from '../shell/table';
import type { Contents, TensorEntry, Values } from './contents';

type Dump = NonNullable<Contents['dump']>;

const section = (title: string, ...children: Node[]): HTMLElement =>
  element('div', { className: 'stack' }, element('h3', {}, title), ...children);

const sideBySide = (...children: Node[]) => element('div', { className: 'columns' }, ...children);

const numbered = <T>(items: T[]) => items.map((item, place) => ({ ...item, place }));

function describeDump({ reason, op, release, complete, frames, recentOps }: Dump): HTMLElement[] {
  const summary = facts({
    Reason: reason,
    'Running op': op ?? 'none',
    'Written by': release === null ? 'another tool' : `rushlight ${release}`,
    ...(complete ? {} : { Damage: 'the crash broke the list of tensors, so some are missing' }),
  });
  const stack = sortableTable(
    'Frames',
    [
      { title: '#', value: (frame) => frame.place },
      { title: 'Function', value: (frame) => frame.name },
      { title: 'Thread', value: (frame) => frame.thread },
    ],
    numbered(frames),
  );
  const ops = sortableTable(
    'Recent ops',
    [
      { title: '#', value: (recent) => recent.place },
      { title: 'Op', value: (recent) => recent.name },
      { title: 'Phase', value: (recent) => recent.phase },
      { title: 'Inputs', value: (recent) => recent.shapes.map(formatShape).join(' ') },
    ],
    numbered(recentOps.toReversed()),
  );
  return [
    summary,
    sideBySide(section('Frames, youngest first', stack), section('Recent ops, last first', ops)),
  ];
}

function describeValues(tensor: TensorEntry, { corner, statistics, nonFinite }: Values): Node[] {
  const rows = corner.map(({ index, values }) =>
    element(
      'tr',
      {},
      element('th', { scope: 'row' }, index),
      ...values.map((value) => element('td', { className: 'numeric' }, value)),
    ),
  );
  const columns = ['index', ...(corner[0]?.values.keys() ?? [])].map((index) =>
    element('th', { scope: 'col' }, `${index}`),
  );
  const shown = corner.flatMap(({ values }) => values).length;
  const table = element(
    'table',
    { className: 'indexed', ariaLabel: 'Values' },
    element('thead', {}, element('tr', {}, ...columns)),
    element('tbody', {}, ...rows),
  );
  return [
    facts({
      Tensor: `${tensor.dtype} ${formatShape(tensor.shape)}`,
      ...(statistics && { Range: statistics.range, Mean: statistics.mean }),
      'NaN or infinite': formatCount(nonFinite),
    }),
    element('div', { className: 'scroller', tabIndex: 0, hidden: shown === 0 }, table),
    element(
      'p',
      { className: 'note' },
      `Showing ${shown} of ${plural(tensor.elements, 'element')}.`,
    ),
  ];
}

function describeTensors(tensors: TensorEntry[], read: (index: number) => Promise<Values>) {
  const hint = element('p', { className: 'note' }, 'Choose a tensor to see its values.');
  const details = section('Values', hint);
  details.role = 'region';
  details.ariaLabel = 'The chosen tensor';
  details.ariaLive = 'polite';

  async function choose(tensor: TensorEntry): Promise<void> {
    const body = await read(tensor.index).then(
      (values) => describeValues(tensor, values),
      (error) => [element('p', { className: 'notice' }, messageOf(error))],
    );
    details.replaceChildren(element('h3', {}, tensor.name), ...body);
    details.scrollIntoView({ block: 'nearest' });
  }

  const columns: Column<TensorEntry>[] = [
    {
      title: 'Name',
      value: (tensor) => tensor.name,
      show: (tensor) => element('button', { onclick: () => choose(tensor) }, tensor.name),
    },
    { title: 'Dtype', value: (tensor) => tensor.dtype },
    { title: 'Shape', value: (tensor) => formatShape(tensor.shape) },
    {
      title: 'Elements',
      value: ({ elements }) => elements,
      show: ({ elements }) => formatCount(elements),
    },
  ];
  const list = section(
    plural(tensors.length, 'tensor'),
    sortableTable('Tensors', columns, tensors),
  );
  return tensors.length > 0 ? sideBySide(list, details) : list;
}

/** `read` fetches the values of one tensor, which stay in the worker until they are wanted. */
export function describeContents(
  { dump, tensors }: Contents,
  read: (index: number) => Promise<Values>,
): HTMLElement[] {
  return [...(dump ? describeDump(dump) : []), describeTensors(tensors, read)];
}
