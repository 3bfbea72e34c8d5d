import type { Tensor } from 'rushlight';
import { byId, element, setText } from '../shell/dom';
import { formatNumber, formatShape, messageOf } from '../shell/format';
import { positionOf } from '../shell/position';
import { roveFocus } from '../shell/roving';
import { createView, type View, valuesOf, write } from './memory';
import { parseIndex } from './parse';

const MOST_COLUMNS = 8;

function describe({ tensor, cells }: View): string {
  const shape = `shape ${formatShape(tensor.shape)}`;
  if (cells === null) return `${shape} · a copy, with memory of its own`;
  if (cells.length === 0) return `${shape} · empty`;
  return `${shape} · strides ${formatShape(tensor.strides)} · offset ${tensor.storageOffset}`;
}

/** One index expression, and the editable cells of the view that it gives. */
export class Panel {
  readonly field: HTMLInputElement;
  /** Null while the expression is wrong. */
  view: View | null = null;
  #inputs: HTMLInputElement[] = [];

  constructor(
    readonly name: string,
    readonly onWrite: (cell: number | undefined) => void,
  ) {
    this.field = byId(`index-${name}`);
  }

  /** Applies the expression to `x`. */
  evaluate(x: Tensor): void {
    try {
      this.view = createView(x, parseIndex(this.field.value));
      this.#showError(this.field, '');
    } catch (error) {
      this.view = null;
      this.#showError(this.field, messageOf(error));
    }
    setText(`layout-${this.name}`, this.view ? describe(this.view) : '');
    this.#createInputs();
  }

  /** Shows the current values, without disturbing the cell that is being typed in. */
  refresh(isShared: (cell: number) => boolean, written?: number): void {
    if (!this.view) return;
    const { tensor, cells } = this.view;
    for (const [i, value] of valuesOf(tensor).entries()) {
      const input = this.#inputs[i];
      if (input !== document.activeElement) input.value = formatNumber(value);
      input.style.setProperty('--length', `${formatNumber(value).length}`);
      input.classList.toggle('shared', cells !== null && isShared(cells[i]));
      input.classList.toggle('written', cells !== null && cells[i] === written);
    }
  }

  #showError(input: HTMLInputElement, message: string): void {
    input.ariaInvalid = message ? 'true' : null;
    setText(`error-${this.name}`, message);
  }

  #createInputs(): void {
    const { view } = this;
    const length = view?.tensor.numel() ?? 0;
    this.#inputs = view ? Array.from({ length }, (_, i) => this.#createInput(view, i)) : [];
    const columns = Math.min(view?.tensor.shape.at(-1) ?? 1, MOST_COLUMNS);
    const grid = byId(`cells-${this.name}`);
    grid.style.setProperty('--columns', `${columns}`);
    grid.replaceChildren(...this.#inputs);
    roveFocus(grid, columns);
  }

  #createInput({ tensor, cells }: View, i: number): HTMLInputElement {
    const position = positionOf(i, tensor.shape);
    const ariaLabel = `${this.name}${formatShape(position)}`;
    const input = element('input', { ariaLabel, autocomplete: 'off', maxLength: 24 });
    let before = 0;
    input.onfocus = () => {
      before = valuesOf(tensor)[i];
      input.select();
    };
    input.oninput = () => {
      const text = input.value.trim();
      const isUnfinished = /^[+-]?\.?$/.test(text);
      const isWrong = !isUnfinished && Number.isNaN(Number(text));
      const hint = text.includes(',') ? '; write decimals with a point' : '';
      this.#showError(input, isWrong ? `'${text}' is not a number${hint}` : '');
      // The start of a wrong number was written as it was typed, and must not stay.
      write(tensor, position, isUnfinished || isWrong ? before : Number(text));
      this.onWrite(cells?.[i]);
    };
    input.onblur = () => {
      if (input.ariaInvalid) this.#showError(input, '');
      input.value = formatNumber(valuesOf(tensor)[i]);
    };
    return input;
  }
}
