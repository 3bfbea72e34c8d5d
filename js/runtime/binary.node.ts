// The compiled core, which the build embeds in a file beside the bundle.

/** A build of the core: plain SIMD, or relaxed SIMD with fused multiply-add. */
export type Variant = 'simd128' | 'relaxed';

export function coreBytes(variant: Variant): Uint8Array<ArrayBuffer> {
  const base64 =
    variant === 'relaxed' ? require('./core-relaxed.js') : require('./core-simd128.js');
  return Buffer.from(base64, 'base64');
}

export const loadCoreBytes = async (variant: Variant): Promise<Uint8Array<ArrayBuffer>> =>
  coreBytes(variant);
