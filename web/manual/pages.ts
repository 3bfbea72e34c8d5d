// The manual's pages, which are the README and docs/, in the order and groups that the README gives.
import { Lexer, lexer, type Token, type Tokens, walkTokens } from 'marked';

export interface Page {
  /** Its file's name, or '' for the README. */
  name: string;
  /** From the project's root. */
  path: string;
  title: string;
  markdown: string;
}

const FILES = import.meta.glob<string>(['../../README.md', '../../docs/*.md'], {
  query: '?raw',
  import: 'default',
  eager: true,
});

export const PAGES: Page[] = Object.entries(FILES).map(([file, markdown]) => {
  const path = file.replace('../../', '');
  const name = /^docs\/(.*)\.md$/.exec(path)?.[1] ?? '';
  const title = name ? (/^# (.*)/m.exec(markdown)?.[1].replaceAll('`', '') ?? name) : 'Overview';
  return { name, path, title, markdown };
});

export const README = PAGES.find(({ name }) => name === '') as Page;

export const addressOf = ({ name }: Page, anchor = ''): string =>
  `./manual.html${name && `?page=${name}`}${anchor}`;

function linkedPages(tokens: Token[]): Page[] {
  const found: Page[] = [];
  walkTokens(tokens, (token) => {
    if (token.type === 'link') found.push(...PAGES.filter(({ path }) => path === token.href));
  });
  return found;
}

/** A block as rows of cells. The first words of a list's item are a cell of their own. */
function rowsOf(token: Token): Token[][][] {
  if (token.type === 'table') {
    return (token as Tokens.Table).rows.map((row) => row.map((cell) => cell.tokens));
  }
  if (token.type !== 'list') return [[[token]]];
  return (token as Tokens.List).items.map(({ text }) => {
    const [first, ...rest] = Lexer.lexInline(text);
    return [[first], rest];
  });
}

/** The README's Manual section, as the runs of inline tokens that may name a group or list pages. */
function listings(): Token[][] {
  const tokens = lexer(README.markdown);
  const start = tokens.findIndex((token) => token.type === 'heading' && token.text === 'Manual');
  const end = tokens.findIndex(
    (token, i) => i > start && token.type === 'heading' && token.depth <= 2,
  );
  return tokens
    .slice(start + 1, end < 0 ? undefined : end)
    .flatMap(rowsOf)
    .flatMap(([first, ...rest]) =>
      // In a row that starts with a page, the rest describes it.
      linkedPages(first).length > 0 ? [first] : [first, rest.flat()],
    );
}

export function groups(): { title: string; pages: Page[] }[] {
  const all = [{ title: '', pages: [README] }];
  const unlisted = new Set(PAGES.filter((page) => page !== README));
  for (const tokens of listings()) {
    const pages = linkedPages(tokens);
    const title = tokens.map((token) => ('text' in token ? token.text : '')).join('');
    if (pages.length === 0 && title) all.push({ title: title.replace(/\*|:\W*$/g, ''), pages: [] });
    all.at(-1)?.pages.push(...pages.filter((page) => unlisted.delete(page)));
  }
  return [...all, { title: 'More', pages: [...unlisted] }].filter(({ pages }) => pages.length > 0);
}
