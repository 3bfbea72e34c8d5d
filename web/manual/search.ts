import MiniSearch from 'minisearch';
import { addressOf, PAGES } from './pages';
import { parse } from './render';

export interface Hit {
  address: string;
  title: string;
  excerpt: string;
}

const EXCERPT_BEFORE = 40;
const EXCERPT_LENGTH = 130;

/** The text under each heading of the manual. */
const readSections = () =>
  PAGES.flatMap((page) => {
    const sections = [{ address: addressOf(page), title: page.title, text: '' }];
    for (const { tagName, id, textContent } of parse(page).children) {
      if (/^H[2-6]$/.test(tagName)) {
        const title = `${page.title} › ${textContent}`;
        sections.push({ address: addressOf(page, `#${id}`), title, text: '' });
      } else if (tagName !== 'H1') {
        sections[sections.length - 1].text += `${textContent} `.replace(/\s+/g, ' ');
      }
    }
    return sections;
  });

function excerptOf(text: string, terms: string[]): string {
  const found = Math.max(...terms.slice(0, 1).map((term) => text.toLowerCase().indexOf(term)));
  const start = found > EXCERPT_BEFORE ? text.indexOf(' ', found - EXCERPT_BEFORE) + 1 : 0;
  const from = Math.min(start, Math.max(found, 0));
  return `${from > 0 ? '…' : ''}${text.slice(from, from + EXCERPT_LENGTH).trim()}…`;
}

export function createSearch(): (query: string) => Hit[] {
  const sections = readSections();
  const index = new MiniSearch({
    fields: ['title', 'text'],
    // Without its underscores, PyTorch's `log_softmax` finds `logSoftmax`.
    tokenize: (text) => text.replaceAll('_', '').split(/[^\p{L}\p{N}]+/u),
    searchOptions: { prefix: true, fuzzy: 0.15, combineWith: 'AND', boost: { title: 3 } },
  });
  index.addAll(sections.map((section, id) => ({ id, ...section })));
  return (query) =>
    index.search(query).map(({ id, terms }) => {
      const { address, title, text } = sections[id];
      return { address, title, excerpt: excerptOf(text, terms) };
    });
}
