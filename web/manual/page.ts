import { byId, element, setText } from '../shell/dom';
import { plural } from '../shell/format';
import { startPage } from '../shell/page';
import { addressOf, groups, PAGES, type Page } from './pages';
import { render } from './render';
import { createSearch } from './search';

const MOST_HITS = 12;

const field = byId<HTMLInputElement>('search');
let search: ReturnType<typeof createSearch> | undefined;

function showContents(current?: Page): void {
  const linkTo = (page: Page) =>
    element(
      'a',
      { href: addressOf(page), ariaCurrent: page === current ? 'page' : null },
      page.title,
    );
  for (const { title, pages } of groups()) {
    byId('pages').append(...(title ? [element('strong', {}, title)] : []), ...pages.map(linkTo));
  }
  const isWide = matchMedia('(min-width: 56rem)');
  const unfold = () => byId('contents').toggleAttribute('open', isWide.matches);
  isWide.onchange = unfold;
  unfold();
}

function showHits(): void {
  search ??= createSearch();
  const query = field.value.trim();
  const hits = search(query);
  const count = plural(hits.length, 'section');
  const summary =
    hits.length > MOST_HITS ? `The best ${MOST_HITS} of ${count}.` : `Found in ${count}.`;
  setText('found', query && (hits.length > 0 ? summary : 'Nothing was found.'));
  const items = hits
    .slice(0, MOST_HITS)
    .map(({ address, title, excerpt }) =>
      element(
        'li',
        {},
        element('a', { href: address }, title),
        element('p', { className: 'note' }, excerpt),
      ),
    );
  byId('hits').replaceChildren(...items);
  byId('contents').hidden = hits.length > 0;
}

field.oninput = showHits;
field.onkeydown = ({ key }) => {
  if (key === 'Enter') byId('hits').querySelector('a')?.click();
};

const name = new URLSearchParams(location.search).get('page') ?? '';
const page = PAGES.find((candidate) => candidate.name === name);

startPage(() => {
  showContents(page);
  document.title = `${page?.title ?? 'No such page'} · rushlight manual`;
  const missing = () => [
    element('h1', {}, 'No such page'),
    element('p', {}, `The manual has no page named “${name}”. Try the search or the contents.`),
  ];
  byId('article').append(...(page ? [render(page)] : missing()));
}).then(() =>
  document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView(),
);
