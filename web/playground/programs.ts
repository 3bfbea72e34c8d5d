// A program is named by its fragment: an example's, or a link's. Each has a draft of its own.
import { codeOf, isCodeFragment } from '../shell/playground-link';

const SOURCES = import.meta.glob<string>('./examples/*.mjs', {
  query: '?raw',
  import: 'default',
  eager: true,
});

export const EXAMPLES = Object.entries({
  tensors: 'Tensors and gradients',
  spirals: 'A classifier of spirals',
  heat: 'A physics-informed network',
  'gaussian-process': 'A Gaussian process',
  spectrogram: 'A spectrogram',
  gan: 'A small GAN',
  blank: 'A blank page',
}).map(([name, title]) => ({
  fragment: `#${name}`,
  title,
  code: SOURCES[`./examples/${name}.mjs`],
}));

/** The program as it was before any edits, or null if the fragment names none. */
export const originalOf = (fragment: string): string | null =>
  isCodeFragment(fragment)
    ? codeOf(fragment)
    : (EXAMPLES.find((example) => example.fragment === fragment)?.code ?? null);
