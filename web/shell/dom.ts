// Strings only ever become text nodes here, so nothing that a user supplies is read as markup.

type Child = Node | string;

/** A new element with these properties and children. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  const node = document.getElementById(id);
  if (!node) throw new Error(`the page has no #${id}`);
  return node as T;
}

export function setText(id: string, text: string): void {
  byId(id).textContent = text;
}

/** A list of labelled values. */
export const facts = (entries: Record<string, string>): HTMLElement =>
  element(
    'dl',
    { className: 'facts' },
    ...Object.entries(entries).flatMap(([label, value]) => [
      element('dt', {}, label),
      element('dd', {}, value),
    ]),
  );

export function download(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content]));
  element('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
