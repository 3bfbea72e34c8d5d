import { element } from './dom';

const TONES = 8;

/** The custom property that holds the colour of the `i`th curve or label. */
export const tone = (i: number): string => `--tone-${i % TONES}`;

/** A name beside a dot of its colour. */
export function colourKey(name: string, i: number): HTMLElement {
  const key = element('span', { className: 'dotted' }, name);
  key.style.setProperty('--tone', `var(${tone(i)})`);
  return key;
}
