// Between tensors and the RGBA pixels of the web platform.
import { full } from '../generated/functions';
import { isTypedArray } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { checkInteger, readOptions } from '../runtime/options';
import { scope } from '../runtime/scope';
import { tensor } from '../tensor/create';
import { checkTensor, type Tensor } from '../tensor/tensor';

/** Rows of pixels, each four bytes: red, green, blue and alpha. An `ImageData` is one. */
export interface Pixels {
  readonly data: Uint8ClampedArray | Uint8Array;
  readonly width: number;
  readonly height: number;
}

/** Pixels, or in a browser a canvas, image, video, video frame or bitmap. */
export type ImageSource = Pixels | { readonly width: unknown } | { readonly displayWidth: number };

// The host's ImageData, described so that projects need not have TypeScript's DOM library.
type HostImageData = typeof globalThis extends { ImageData: { prototype: infer T } } ? T : Pixels;

const LUMA = [0.2989, 0.587, 0.114];

// An element's `width` is the size that it is shown at, so that comes last.
const SIZE_FIELDS = [
  ['naturalWidth', 'naturalHeight'],
  ['videoWidth', 'videoHeight'],
  ['displayWidth', 'displayHeight'],
  ['width', 'height'],
];

function draw(source: object): Pixels {
  const fields = SIZE_FIELDS.find(([name]) => name in source);
  if (!fields || typeof OffscreenCanvas === 'undefined') {
    throw invalid(
      `fromImage: expected {data, width, height}, or in a browser a canvas, image, video or bitmap, not ${show(source)}`,
    );
  }
  const [width, height] = fields.map((name) => Reflect.get(source, name) as number);
  if (!width || !height)
    throw invalid('fromImage: the source has no pixels; wait until it has loaded');
  try {
    const context = new OffscreenCanvas(width, height).getContext('2d', {
      willReadFrequently: true,
    }) as OffscreenCanvasRenderingContext2D;
    context.drawImage(source as CanvasImageSource, 0, 0, width, height);
    return context.getImageData(0, 0, width, height);
  } catch (error) {
    throw invalid(`fromImage: the browser would not give the pixels: ${(error as Error).message}`);
  }
}

function checkPixels({ data, width, height }: Pixels): void {
  checkInteger('fromImage', 'width', width);
  checkInteger('fromImage', 'height', height);
  if (!isTypedArray(data) || !data[Symbol.toStringTag].startsWith('Uint8')) {
    throw invalid(`fromImage: data must be a Uint8ClampedArray or Uint8Array, not ${show(data)}`);
  }
  if (data.length === width * height * 4) return;
  throw new RushlightError(
    'SHAPE',
    `fromImage: ${width}x${height} RGBA pixels take ${width * height * 4} bytes, but data has ${data.length}`,
  );
}

/** A picture as float32 `[channels, height, width]` in 0 to 1: grey, RGB (the default) or RGBA. */
export function fromImage(source: ImageSource, options?: { channels?: 1 | 3 | 4 }): Tensor {
  const { channels } = readOptions('fromImage', options, { channels: 3 });
  if (![1, 3, 4].includes(channels))
    throw invalid(`fromImage: channels must be 1, 3 or 4, not ${show(channels)}`);
  const pixels = 'data' in Object(source) ? (source as Pixels) : draw(Object(source));
  checkPixels(pixels);
  return scope(() => {
    const bytes = tensor(pixels.data, { shape: [pixels.height, pixels.width, 4] });
    const planes = bytes.permute(2, 0, 1).narrow(0, 0, Math.max(channels, 3)).float().div_(255);
    return channels === 1 ? planes.mul_(tensor(LUMA).view(3, 1, 1)).sum(0, true) : planes;
  });
}

/**
 * The pixels of `[height, width]`, or of `[channels, height, width]` with 1, 3 or 4 channels: floats in
 * 0 to 1, which are clamped, or uint8. The result is an `ImageData` where the host has that class.
 */
export function toImageData(image: Tensor): HostImageData {
  const { shape, dtype } = checkTensor('toImageData', 'image', image);
  const [channels, height, width] = shape.length === 2 ? [1, ...shape] : shape;
  if (shape.length > 3 || ![1, 3, 4].includes(channels) || !height || !width) {
    throw new RushlightError(
      'SHAPE',
      `toImageData: expected [height, width], or 1, 3 or 4 channels before those, and some pixels, not ${show(shape)}`,
    );
  }
  if (dtype !== 'uint8' && !image.isFloatingPoint()) {
    throw new RushlightError('DTYPE', `toImageData: expected floats or uint8, not ${dtype}`);
  }
  const bytes = scope(() => {
    const rgba = full([height, width, 4], 255, { dtype: 'uint8' });
    const values = image.detach();
    const levels =
      dtype === 'uint8' ? values : values.float().nanToNum().clamp_(0, 1).mul_(255).add_(0.5);
    rgba.permute(2, 0, 1).narrow(0, 0, Math.max(channels, 3)).copy_(levels);
    return rgba.toTypedArray();
  });
  const data = new Uint8ClampedArray(bytes.buffer as ArrayBuffer);
  if (typeof ImageData === 'undefined') return { data, width, height } as HostImageData;
  return new ImageData(data, width, height);
}
