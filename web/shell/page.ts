// What every page does: start, name its runtime and own up to failures.
import type { info } from 'rushlight';
import { byId, setText } from './dom';
import { messageOf, plural } from './format';

export function showRuntime(
  { version, simd, threads }: ReturnType<typeof info>,
  limit = crossOriginIsolated ? '' : 'more need the COOP and COEP headers',
): void {
  const build = simd === 'relaxed' ? 'relaxed SIMD' : 'SIMD';
  const hint = limit && ` (${limit})`;
  setText('runtime', `rushlight ${version} · ${build} · ${plural(threads, 'thread')}${hint}`);
}

function alarm(text: string): void {
  setText('failure', text);
  byId('failure').scrollIntoView({ block: 'nearest' });
}

export const showFailure = (error: unknown): void =>
  alarm(`Something went wrong: ${messageOf(error)}`);

/** Runs `open`. The parts marked `while-loading` show until it ends, and `once-ready` if it works. */
export async function startPage(open: () => Promise<void> | void): Promise<void> {
  try {
    await open();
    document.documentElement.dataset.state = 'ready';
    for (const part of document.querySelectorAll<HTMLFieldSetElement>('.needs-core')) {
      part.disabled = false;
    }
  } catch (error) {
    document.documentElement.dataset.state = 'failed';
    alarm(`This page did not load. Reload it to try again.\n${messageOf(error)}`);
  }
}

/** Runs `action` in place of the last failure, and shows its own if it has one. */
export async function attempt(action: () => Promise<void> | void): Promise<void> {
  setText('failure', '');
  try {
    await action();
  } catch (error) {
    showFailure(error);
  }
}

/** Runs `action` on a click, but not while it is still running. The button keeps the focus. */
export function onClick(id: string, action: () => Promise<void> | void): void {
  const button = byId(id);
  button.addEventListener('click', async () => {
    if (button.ariaBusy || button.ariaDisabled === 'true') return;
    button.ariaBusy = 'true';
    await attempt(action);
    button.ariaBusy = null;
  });
}
