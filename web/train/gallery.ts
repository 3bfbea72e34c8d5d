import { CLASSES } from '../../examples/fashion-mnist/model.mjs';
import { byId, element, setText } from '../shell/dom';
import type { Prediction } from './run';

const SIDE = 28;
const TALLOW = [255, 240, 214];

function drawPicture(pixels: Uint8Array, name: string): HTMLCanvasElement {
  const canvas = element('canvas', { width: SIDE, height: SIDE, role: 'img', ariaLabel: name });
  const image = new ImageData(SIDE, SIDE);
  for (const [i, brightness] of pixels.entries()) image.data.set([...TALLOW, brightness], 4 * i);
  canvas.getContext('2d')?.putImageData(image, 0, 0);
  return canvas;
}

/** Shows the test pictures, and returns the function that captions them. */
export function createGallery(pixels: Uint8Array, labels: number[]) {
  const tiles = labels.map((label, i) => {
    const picture = drawPicture(
      pixels.subarray(i * SIDE ** 2, (i + 1) * SIDE ** 2),
      CLASSES[label],
    );
    const [guess, detail] = [element('strong'), element('span')];
    return { tile: element('li', {}, picture, guess, detail), guess, detail };
  });
  byId('gallery').replaceChildren(...tiles.map(({ tile }) => tile));

  return (predictions: Prediction[]): void => {
    for (const [i, { label, probability }] of predictions.entries()) {
      const { tile, guess, detail } = tiles[i];
      const isRight = label === labels[i];
      tile.className = isRight ? 'right' : 'wrong';
      guess.textContent = CLASSES[label];
      detail.textContent = isRight
        ? `✓ ${Math.round(100 * probability)}%`
        : `✗ ${CLASSES[labels[i]]}`;
    }
    const right = predictions.filter(({ label }, i) => label === labels[i]).length;
    setText('score', `${right} of ${labels.length} unseen pictures right`);
  };
}
