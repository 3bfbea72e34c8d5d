// The code panels, which are cut from the source that a page runs, so that the two cannot drift.
import { element } from './dom';

const TOKEN =
  /(?<comment>\/\/.*|\/\*.*?\*\/)|(?<string>'[^'\n]*')|\b(?<keyword>async|await|catch|class|const|else|extends|for|from|function|if|import|instanceof|let|new|of|return|throw|try|while|yield)\b|\b(?<number>\d[\d.e-]*)/g;

export function highlight(code: string): (Node | string)[] {
  const parts: (Node | string)[] = [];
  let end = 0;
  for (const { 0: text, index, groups = {} } of code.matchAll(TOKEN)) {
    const className = Object.keys(groups).find((kind) => groups[kind]);
    parts.push(code.slice(end, index), element('span', { className }, text));
    end = index + text.length;
  }
  return [...parts, code.slice(end)];
}

/** The lines between `// #region NAME` and `// #endregion`, for each region of that name. */
function regions(source: string, name: string): { text: string; line: number }[][] {
  const pattern = new RegExp(`^( *)// #region ${name}\\r?\\n([^]*?)\\s*// #endregion`, 'gm');
  return Array.from(source.matchAll(pattern), ({ 1: indent, 2: body, index }) => {
    const first = source.slice(0, index).split('\n').length + 1;
    return body
      .split(/\r?\n/)
      .map((text, i) => ({ text: text.slice(indent.length), line: first + i }));
  });
}

/** Fills each `<pre data-region>`. */
export function showCode(source: string): void {
  for (const block of document.querySelectorAll<HTMLElement>('[data-region]')) {
    const parts = regions(source, block.dataset.region ?? '').flatMap((lines, i) => [
      i > 0 ? '\n' : '',
      ...lines.flatMap(({ text, line }) => [
        element('span', { id: `line-${line}` }, ...highlight(text)),
        '\n',
      ]),
    ]);
    block.replaceChildren(element('code', {}, ...parts));
    block.tabIndex = 0;
  }
}

/** Marks the line with this number in the source, or none. */
export function markLine(line?: number): void {
  for (const mark of document.querySelectorAll('.code mark')) mark.replaceWith(...mark.childNodes);
  const shown = document.getElementById(`line-${line}`);
  shown?.append(element('mark', {}, ...shown.childNodes));
}
