/**
 * Makes `items` one stop for the Tab key, within which the arrow keys move. They stand in rows of
 * `columns`.
 */
export function roveFocus(items: HTMLElement[], columns = 1): void {
  const moves: Record<string, number> = {
    ArrowLeft: -1,
    ArrowRight: 1,
    ArrowUp: -columns,
    ArrowDown: columns,
  };
  let current = items[0];
  for (const [i, item] of items.entries()) {
    item.tabIndex = item === current ? 0 : -1;
    item.addEventListener('focus', () => {
      current.tabIndex = -1;
      current = item;
      item.tabIndex = 0;
    });
    item.addEventListener('keydown', (event) => {
      const next = items[i + moves[event.key]];
      if (!next || event.shiftKey || event.altKey || movesCaret(item, event.key)) return;
      event.preventDefault();
      next.focus();
    });
  }
}

function movesCaret(item: HTMLElement, key: string): boolean {
  if (!(item instanceof HTMLInputElement)) return false;
  if (key === 'ArrowLeft') return item.selectionStart !== 0;
  return key === 'ArrowRight' && item.selectionEnd !== item.value.length;
}
