// What every page does: show its code, name its runtime and own up to failures.
import type { info } from 'rushlight';
import { byId, element, setText } from './dom';
import { messageOf, plural } from './format';

const TOKEN =
  /(?<comment>\/\/.*|\/\*.*?\*\/)|(?<string>'[^'\n]*')|\b(?<keyword>async|await|catch|const|else|for|from|function|if|import|instanceof|new|of|return|throw|try|while|yield)\b|\b(?<number>\d[\d.e-]*)/g;

function highlight(code: string): (Node | string)[] {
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
function regions(source: string, name: string): string[] {
  const pattern = new RegExp(`^( *)// #region ${name}\\r?\\n([^]*?)\\s*// #endregion`, 'gm');
  return Array.from(source.matchAll(pattern), ([, indent, lines]) =>
    lines.replace(new RegExp(`^${indent}`, 'gm'), ''),
  );
}

/** Fills each `<pre data-region>` from the source that the page runs, so the two cannot drift. */
export function showCode(source: string): void {
  for (const block of document.querySelectorAll<HTMLElement>('[data-region]')) {
    const code = regions(source, block.dataset.region ?? '').join('\n\n');
    block.replaceChildren(element('code', {}, ...highlight(code)));
    block.tabIndex = 0;
  }
}

export function showRuntime({ version, simd, threads }: ReturnType<typeof info>): void {
  const build = simd === 'relaxed' ? 'relaxed SIMD' : 'SIMD';
  const hint = crossOriginIsolated ? '' : ' (more need the COOP and COEP headers)';
  setText('runtime', `rushlight ${version} · ${build} · ${plural(threads, 'thread')}${hint}`);
}

export function showFailure(error: unknown): void {
  setText('failure', `Something went wrong: ${messageOf(error)}. Reload the page to try again.`);
  byId('failure').scrollIntoView({ block: 'nearest' });
}

/** Runs `action` on a click, but not while it is still running. The button keeps the focus. */
export function onClick(id: string, action: () => Promise<void> | void): void {
  const button = byId(id);
  button.addEventListener('click', async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = 'true';
    try {
      await action();
    } catch (error) {
      showFailure(error);
    } finally {
      button.ariaBusy = null;
    }
  });
}
