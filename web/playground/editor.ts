import { javascript } from '@codemirror/lang-javascript';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { Annotation, EditorState, Prec, StateEffect, StateField } from '@codemirror/state';
import { Decoration, EditorView, keymap } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { basicSetup } from 'codemirror';

const theme = EditorView.theme(
  {
    '&': { background: 'var(--soot)', color: '#f3e9d7', fontSize: '0.82rem' },
    '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.6' },
    '.cm-content': { padding: '0.75rem 0' },
    '.cm-gutters': { background: 'var(--soot)', color: '#a8987f' },
    '.cm-activeLine, .cm-activeLineGutter': { background: '#ffffff0a' },
    '.cm-line.faulty': { background: '#4d1a14' },
  },
  { dark: true },
);

const colours = HighlightStyle.define([
  { tag: tags.comment, color: '#b3a48c' },
  { tag: tags.literal, color: '#b5d68a' },
  { tag: tags.keyword, color: '#f7b04c' },
]);

const blame = StateEffect.define<number | null>();
const fromStorage = Annotation.define<true>();

/** The mark on the line of an error, until the next edit or run. */
const fault = StateField.define({
  create: () => Decoration.none,
  update(marks, { effects, docChanged }) {
    const effect = effects.find((candidate) => candidate.is(blame));
    if (!effect) return docChanged ? Decoration.none : marks;
    if (effect.value === null) return Decoration.none;
    return Decoration.set(Decoration.line({ class: 'faulty' }).range(effect.value));
  },
  provide: (field) => EditorView.decorations.from(field),
});

export function createEditor(parent: HTMLElement, onEdit: () => void, onRun: () => void) {
  const run = () => {
    onRun();
    return true;
  };
  const extensions = [
    basicSetup,
    javascript(),
    theme,
    syntaxHighlighting(colours),
    fault,
    EditorView.lineWrapping,
    Prec.highest(keymap.of([{ key: 'Mod-Enter', run }])),
    EditorView.contentAttributes.of({ 'aria-label': 'Code', tabindex: '0' }),
    EditorView.updateListener.of(({ docChanged, transactions }) => {
      if (docChanged && !transactions.some((change) => change.annotation(fromStorage))) onEdit();
    }),
  ];
  const view = new EditorView({ parent });
  const startOf = (line: number) => view.state.doc.line(Math.min(line, view.state.doc.lines)).from;
  const whole = (insert: string) => ({ from: 0, to: view.state.doc.length, insert });

  return {
    code: () => view.state.doc.toString(),
    /** Another program, with a history of its own. */
    open: (doc: string) => view.setState(EditorState.create({ doc, extensions })),
    /** An edit that can be undone. */
    replace: (code: string) => view.dispatch({ changes: whole(code) }),
    /** An edit that another tab has made and kept. */
    follow: (code: string) =>
      view.dispatch({ changes: whole(code), annotations: fromStorage.of(true) }),
    markFault: (line?: number) => view.dispatch({ effects: blame.of(line ? startOf(line) : null) }),
    goTo(line: number) {
      view.dispatch({ selection: { anchor: startOf(line) }, scrollIntoView: true });
      view.focus();
    },
  };
}
