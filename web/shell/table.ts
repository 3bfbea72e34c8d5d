import { element } from './dom';
import { formatCount } from './format';
import { roveFocus } from './roving';

export interface Column<Row> {
  title: string;
  /** What it sorts by. Numbers are aligned right, and sort largest first. */
  value(row: Row): string | number;
  show?(row: Row): Node | string;
}

// A file may list any number of tensors, and the page must stay quick.
const ROWS_AT_ONCE = 200;

const collator = new Intl.Collator('en', { numeric: true });

const compare = (a: string | number, b: string | number): number =>
  typeof a === 'number' && typeof b === 'number' ? a - b : collator.compare(`${a}`, `${b}`);

/** A table that sorts when a heading is pressed. `sortBy` is the title of the first such column. */
export function sortableTable<Row>(
  label: string,
  columns: Column<Row>[],
  givenRows: readonly Row[],
  sortBy?: string,
): HTMLElement {
  if (givenRows.length === 0) return element('p', { className: 'note' }, 'None.');
  const rows = [...givenRows];
  const isNumeric = columns.map((column) => typeof column.value(rows[0]) === 'number');
  const alignment = (i: number) => ({ className: isNumeric[i] ? 'numeric' : '' });

  const body = element('tbody');
  const more = element('button', {
    onclick() {
      const shown = body.rows.length;
      showMore();
      body.rows[shown].querySelector('button')?.focus();
    },
  });
  const headings = columns.map(({ title }, i) =>
    element('th', alignment(i), element('button', { onclick: () => sort(i) }, title)),
  );

  function showMore(): void {
    const shown = body.rows.length;
    for (const row of rows.slice(shown, shown + ROWS_AT_ONCE)) {
      const cells = columns.map(({ value, show }, i) =>
        element('td', alignment(i), show?.(row) ?? `${value(row)}`),
      );
      body.append(element('tr', {}, ...cells));
    }
    roveFocus(body);
    const left = rows.length - body.rows.length;
    more.hidden = left === 0;
    more.textContent = `Show more (${formatCount(left)} left)`;
  }

  function sort(i: number): void {
    const before = headings[i].ariaSort;
    const descending = before ? before === 'ascending' : isNumeric[i];
    for (const heading of headings) heading.ariaSort = null;
    headings[i].ariaSort = descending ? 'descending' : 'ascending';
    const { value } = columns[i];
    rows.sort((a, b) => compare(value(a), value(b)) * (descending ? -1 : 1));
    body.replaceChildren();
    showMore();
  }

  if (sortBy) sort(columns.findIndex(({ title }) => title === sortBy));
  else showMore();

  const head = element('thead', {}, element('tr', {}, ...headings));
  const table = element('table', { ariaLabel: label }, head, body);
  const scroller = element('div', { className: 'scroller' }, table);
  return element('div', { className: 'stack' }, scroller, more);
}
