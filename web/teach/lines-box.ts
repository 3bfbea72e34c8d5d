// The box of lines: its draft, the sample and the opening of a file.
import { byId, setText } from '../shell/dom';
import { keepDraft, onDraftsChanged, readDraft } from '../shell/drafts';
import { formatBytes, messageOf, plural } from '../shell/format';
import { attempt, onClick } from '../shell/page';
import { type Lesson, MOST_CHARACTERS, readLesson } from './lines';
import sample from './sample.csv?raw';

const DRAFT = 'teach-lines';
const MOST_BYTES = 4 * MOST_CHARACTERS;

function describe({ labels, lines }: Lesson): string {
  const heldOut = lines.filter(({ isHeldOut }) => isHeldOut).length;
  return `${plural(lines.length, 'different line')}, of which ${heldOut} are held out as a test. Labels: ${labels.join(', ')}.`;
}

/** Calls `onChange` now and at each edit, with null while the lines cannot be used. */
export function createLinesBox(onChange: (lesson: Lesson | null) => void): void {
  const box = byId<HTMLTextAreaElement>('lines');

  function read(): void {
    let [lesson, problem]: [Lesson | null, string] = [null, ''];
    try {
      if (box.value.trim()) lesson = readLesson(box.value);
    } catch (error) {
      problem = messageOf(error);
    }
    setText('lines-summary', lesson ? describe(lesson) : '');
    setText('lines-error', problem);
    byId('sample-note').hidden = box.value !== sample;
    onChange(lesson);
  }

  function onEdit(): void {
    keepDraft(DRAFT, box.value);
    read();
  }

  function replace(text: string): void {
    const hasOwnLines = box.value.trim() !== '' && box.value !== sample;
    if (hasOwnLines && !confirm('Replace the lines that are there now?')) return;
    box.value = text;
    onEdit();
  }

  function restore(): void {
    const draft = readDraft(DRAFT) ?? '';
    if (draft !== box.value) box.value = draft;
    read();
  }

  const picker = byId<HTMLInputElement>('lines-file');
  picker.onchange = () =>
    attempt(async () => {
      const [file] = picker.files ?? [];
      picker.value = '';
      if (!file) return;
      if (file.size <= MOST_BYTES) replace(await file.text());
      else
        setText(
          'lines-error',
          `${file.name} is over ${formatBytes(MOST_BYTES)}, so it was not opened.`,
        );
    });
  box.oninput = onEdit;
  onClick('sample', () => replace(sample));
  onDraftsChanged(restore);
  restore();
}
