const itemsOf = (group: Element) => [...group.querySelectorAll<HTMLElement>('button, input')];

function moveTabStop({ currentTarget, target }: Event): void {
  for (const item of itemsOf(currentTarget as Element)) item.tabIndex = item === target ? 0 : -1;
}

function movesCaret(item: HTMLElement, key: string): boolean {
  if (!(item instanceof HTMLInputElement)) return false;
  if (key === 'ArrowLeft') return item.selectionStart !== 0;
  if (key === 'ArrowRight') return item.selectionEnd !== item.value.length;
  return key === 'Home' || key === 'End';
}

/**
 * Makes the buttons and fields of `group` one stop for the Tab key, within which the arrow keys
 * move. They stand in rows of `columns`. Call it again when they change.
 */
export function roveFocus(group: HTMLElement, columns = 1): void {
  const items = itemsOf(group);
  for (const [i, item] of items.entries()) item.tabIndex = i === 0 ? 0 : -1;
  group.addEventListener('focusin', moveTabStop);
  group.onkeydown = (event) => {
    const item = event.target as HTMLElement;
    const i = items.indexOf(item);
    const destinations: Record<string, number> = {
      ArrowLeft: i - 1,
      ArrowRight: i + 1,
      ArrowUp: i - columns,
      ArrowDown: i + columns,
      Home: 0,
      End: items.length - 1,
    };
    if (!(event.key in destinations) || event.shiftKey || event.altKey) return;
    if (movesCaret(item, event.key)) return;
    // At an edge too, where the browser would drop a field's selection.
    event.preventDefault();
    items[destinations[event.key]]?.focus();
  };
}
