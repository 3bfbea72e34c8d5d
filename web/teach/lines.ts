// Reads labelled lines from CSV or TSV, and says what is unclear rather than guess.
import Papa from 'papaparse';
import { formatCount, plural } from '../shell/format';

export interface Line {
  text: string;
  /** Its place in `labels`. */
  label: number;
  isHeldOut: boolean;
}

export interface Lesson {
  labels: string[];
  lines: Line[];
}

interface Row {
  /** As a spreadsheet counts it. */
  number: number;
  cells: string[];
}

export const MOST_CHARACTERS = 1_000_000;
const MOST_LINES = 2000;
const MOST_LABELS = 24;
const HOLD_OUT_EVERY = 4;

const TEXT_HEADING =
  /^(text|line|sentence|message|review|question|query|comment|content|utterance)s?$/i;
const LABEL_HEADING = /^(label|class|category|intent|tag|topic|sentiment|target)s?$/i;
const ADD_HEADINGS = 'Name the two columns “text” and “label” in a first row.';

const quote = (text: string) => `“${text.length > 40 ? `${text.slice(0, 40)}…` : text}”`;

function readRows(text: string): Row[] {
  const guess = { preview: 20, skipEmptyLines: 'greedy' as const, delimitersToGuess: [',', ';'] };
  const hasTabs = /^\s*[^\n]*\t/.test(text);
  const delimiter = hasTabs ? '\t' : Papa.parse(text, guess).meta.delimiter;
  let { data, errors } = Papa.parse<string[]>(text, { delimiter });
  // Spreadsheets quote the cells of TSV, but in most other TSV a quotation mark is only text.
  if (hasTabs && errors.length > 0)
    ({ data, errors } = Papa.parse<string[]>(text, { delimiter, fastMode: true }));
  if (errors.length > 0) {
    const number = (errors[0].row ?? 0) + 1;
    throw new Error(
      `Row ${number} starts a cell with a quotation mark, but does not end it with one.`,
    );
  }
  return data
    .map((cells, i) => ({ number: i + 1, cells: cells.map((cell) => cell.trim()) }))
    .filter(({ cells }) => cells.some(Boolean));
}

function checkWidths(rows: Row[], width: number): void {
  for (const { number, cells } of rows) {
    if (cells.length < 2)
      throw new Error(`Row ${number} has no comma or tab between a text and a label.`);
    if (cells.slice(width).some(Boolean)) {
      const hint = rows.every((row) => row.cells.length === cells.length)
        ? ADD_HEADINGS
        : 'Put a text that has commas in "double quotes".';
      throw new Error(`Row ${number} has ${cells.length} cells, not ${width}. ${hint}`);
    }
  }
}

/** Which columns hold the text and the label, by their headings or else by which repeats more. */
function findColumns(rows: Row[]): { text: number; label: number; body: Row[] } {
  const { cells } = rows[0];
  const [text, label] = [TEXT_HEADING, LABEL_HEADING].map((heading) =>
    cells.findIndex((cell) => heading.test(cell)),
  );
  if (text >= 0 && label >= 0) {
    checkWidths(rows, cells.length);
    return { text, label, body: rows.slice(1) };
  }
  checkWidths(rows, 2);
  const [left, right] = [0, 1].map((i) => new Set(rows.map((row) => row.cells[i])).size);
  if (left === right) {
    throw new Error(
      `Neither column repeats more, so it is not clear which has the labels. ${ADD_HEADINGS}`,
    );
  }
  return left > right ? { text: 0, label: 1, body: rows } : { text: 1, label: 0, body: rows };
}

/** The rows of each label, without repeats. */
function groupByLabel(rows: Row[]): Map<string, Map<string, number>> {
  const columns = findColumns(rows);
  const groups = new Map<string, Map<string, number>>();
  const firstSeen = new Map<string, [label: string, row: number]>();
  for (const { number, cells } of columns.body) {
    const [text, label] = [cells[columns.text], cells[columns.label]];
    if (!text || !label) throw new Error(`Row ${number} has no ${text ? 'label' : 'text'}.`);
    const [earlierLabel, earlierRow] = firstSeen.get(text) ?? [label, number];
    if (earlierLabel !== label) {
      throw new Error(`Rows ${earlierRow} and ${number} give the same text different labels.`);
    }
    firstSeen.set(text, [label, earlierRow]);
    groups.set(label, (groups.get(label) ?? new Map()).set(text, earlierRow));
  }
  return groups;
}

function checkLabels(groups: Map<string, Map<string, number>>, firstRow: number): void {
  if (groups.size < 2) throw new Error('There must be lines of at least two labels.');
  if (groups.size > MOST_LABELS)
    throw new Error(`There are ${groups.size} labels, and the most is ${MOST_LABELS}.`);
  const labels = [...groups.keys()];
  for (const [label, texts] of groups) {
    const twin = labels.find(
      (other) => other !== label && other.toLowerCase() === label.toLowerCase(),
    );
    if (twin)
      throw new Error(
        `${quote(label)} and ${quote(twin)} differ only in case. Spell them alike, or further apart.`,
      );
    if (texts.size > 1) continue;
    const [row] = texts.values();
    const hint = row === firstRow ? ' If that row is headings, make them “text” and “label”.' : '';
    throw new Error(
      `Only row ${row} has the label ${quote(label)}. A label needs one line to learn from and one to test.${hint}`,
    );
  }
}

/** Every fourth line of each label is held out, starting from its second. */
export function readLesson(source: string): Lesson {
  if (source.length > MOST_CHARACTERS)
    throw new Error(`That is over ${formatCount(MOST_CHARACTERS)} characters, which is the most.`);
  const rows = readRows(source);
  if (rows.length === 0) throw new Error('There are no lines.');
  const groups = groupByLabel(rows);
  checkLabels(groups, rows[0].number);
  const lines = [...groups.values()].flatMap((texts, label) =>
    [...texts.keys()].map((text, i) => ({ text, label, isHeldOut: i % HOLD_OUT_EVERY === 1 })),
  );
  if (lines.length > MOST_LINES) {
    throw new Error(
      `There are ${plural(lines.length, 'line')}, and the most is ${formatCount(MOST_LINES)}.`,
    );
  }
  return { labels: [...groups.keys()], lines };
}
