// The manual's pages, which are the README and docs/, in the order and groups that the README gives.
import { lexer, type Token, type Tokens, walkTokens } from 'marked';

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

function manualSection(): Token[] {
  const tokens = lexer(README.markdown);
  const start = tokens.findIndex((token) => token.type === 'heading' && token.text === 'Manual');
  const end = tokens.findIndex(
    (token, i) => i > start && token.type === 'heading' && token.depth <= 2,
  );
  return tokens.slice(start + 1, end < 0 ? undefined : end);
}

/** A heading names a group, and the first column of the table below it lists the pages. */
export function groups(): { title: string; pages: Page[] }[] {
  const all = [{ title: '', pages: [README] }];
  const unlisted = new Set(PAGES.filter((page) => page !== README));
  for (const token of manualSection()) {
    if (token.type === 'heading') all.push({ title: token.text, pages: [] });
    if (token.type !== 'table') continue;
    const pages = linkedPages((token as Tokens.Table).rows.flatMap(([first]) => first.tokens));
    all.at(-1)?.pages.push(...pages.filter((page) => unlisted.delete(page)));
  }
  return [...all, { title: 'More', pages: [...unlisted] }].filter(({ pages }) => pages.length > 0);
}
