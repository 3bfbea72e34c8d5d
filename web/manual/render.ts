// Turns a page's Markdown into elements whose links work on the site.
import { Marked } from 'marked';
import { gfmHeadingId } from 'marked-gfm-heading-id';
import { highlight } from '../shell/code';
import { element } from '../shell/dom';
import { playgroundLink } from '../shell/playground-link';
import { addressOf, PAGES, type Page } from './pages';

const IMAGES = import.meta.glob<string>('../../docs/images/*', {
  query: '?url',
  import: 'default',
  eager: true,
});

// The playground has neither Node nor files, and its core is already started.
const NEEDS_MORE =
  /from '(?!rushlight')|\b(load|save|fromModule|require)\(|\binit\(\{|\bprocess\.|import\.meta|^export /m;

const markdown = new Marked(gfmHeadingId());

/** Inert: nothing in it is fetched until it joins the page. */
export function parse(page: Page): DocumentFragment {
  const innerHTML = markdown.parse(page.markdown, { async: false });
  return element('template', { innerHTML }).content;
}

/** Where a reference leads, with a path from the project's root. */
const resolve = (page: Page, reference: string | null) =>
  new URL(reference ?? '', `file:///${page.path}`);

function relink(page: Page, link: HTMLAnchorElement): void {
  const { protocol, pathname, hash } = resolve(page, link.getAttribute('href'));
  if (protocol !== 'file:') return;
  const target = PAGES.find(({ path }) => `/${path}` === pathname);
  if (target) link.href = addressOf(target, hash);
  else {
    // The site does not hold the project's other files, so the reader gets their paths.
    const path = pathname.slice(1);
    const isNamed = link.textContent?.includes(path);
    link.replaceWith(
      ...link.childNodes,
      ...(isNamed ? [] : [' (', element('code', {}, path), ')']),
    );
  }
}

function dressCode(code: Element): void {
  const [block, text] = [code.parentElement as HTMLElement, code.textContent ?? ''];
  Object.assign(block, { className: 'code', tabIndex: 0 });
  if (/language-(js|ts|c)$/.test(code.className)) code.replaceChildren(...highlight(text));
  const isWhole = code.className === 'language-js' && text.includes("from 'rushlight'");
  if (isWhole && !NEEDS_MORE.test(text)) {
    const link = element('a', { href: playgroundLink(text) }, 'Open in the playground');
    block.after(element('p', { className: 'try' }, link));
  }
}

export function render(page: Page): DocumentFragment {
  const content = parse(page);
  for (const link of content.querySelectorAll('a')) relink(page, link);
  for (const image of content.querySelectorAll('img')) {
    image.src = IMAGES[`../..${resolve(page, image.getAttribute('src')).pathname}`] ?? image.src;
  }
  for (const code of content.querySelectorAll('pre > code')) dressCode(code);
  for (const table of content.querySelectorAll('table')) {
    const scroller = element('div', { className: 'wide', tabIndex: 0 });
    table.replaceWith(scroller);
    scroller.append(table);
  }
  return content;
}
