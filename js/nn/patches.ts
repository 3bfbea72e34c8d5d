// Layers that move values between pixels, patches and channels.
import * as F from '../generated/functional';
import { REQUIRED } from '../runtime/options';
import { functionLayer, type Sizes } from './layer';

/** The settings of `Unfold`, which `Fold` has too. */
export interface PatchOptions {
  kernelSize: Sizes;
  dilation?: Sizes;
  padding?: Sizes;
  stride?: Sizes;
}

type Patch = ['kernelSize', 'dilation', 'padding', 'stride'];
const PATCH = { kernelSize: REQUIRED, dilation: 1, padding: 0, stride: 1 };

/** The patches of `[batch, channels, height, width]`, as `[batch, channels * kernel area, patches]`. */
export class Unfold extends functionLayer<PatchOptions, Patch>(
  'Unfold',
  PATCH,
  (x, { kernelSize, dilation, padding, stride }) =>
    F.unfold(x, kernelSize, dilation, padding, stride),
) {}

/** Adds up patches, laid out as `Unfold` gives them, into images of `outputSize`. */
export class Fold extends functionLayer<
  PatchOptions & { outputSize: Sizes },
  ['outputSize', ...Patch]
>(
  'Fold',
  { outputSize: REQUIRED, ...PATCH },
  (x, { outputSize, kernelSize, dilation, padding, stride }) =>
    F.fold(x, outputSize, kernelSize, dilation, padding, stride),
) {}

/** Turns `[..., channels * r * r, height, width]` into `[..., channels, height * r, width * r]`. */
export class PixelShuffle extends functionLayer<{ upscaleFactor: number }, ['upscaleFactor']>(
  'PixelShuffle',
  { upscaleFactor: REQUIRED },
  (x, layer) => F.pixelShuffle(x, layer.upscaleFactor),
) {}

/** The inverse of `PixelShuffle`. */
export class PixelUnshuffle extends functionLayer<{ downscaleFactor: number }, ['downscaleFactor']>(
  'PixelUnshuffle',
  { downscaleFactor: REQUIRED },
  (x, layer) => F.pixelUnshuffle(x, layer.downscaleFactor),
) {}

/** Deals out the channels, one from each of `groups` in turn. */
export class ChannelShuffle extends functionLayer<{ groups: number }, ['groups']>(
  'ChannelShuffle',
  { groups: REQUIRED },
  (x, layer) => F.channelShuffle(x, layer.groups),
) {}
