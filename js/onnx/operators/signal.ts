// ONNX has no complex dtype: a last dimension of 2 holds the parts, and one of 1 a real signal.
import * as rl from '../../index';
import { demand } from '../errors';
import type { Operator, Operators } from './operator';

type Tensor = rl.Tensor;

/** A window that is a sum of cosines with these weights. */
const cosineWindow = (...weights: number[]): Operator => ({
  inputs: 'n',
  build(a) {
    const [periodic, dtype] = [a.flag('periodic', true), a.dtype('output_datatype') ?? 'float32'];
    return (size: number) => {
      const angles = rl
        .arange(size, { dtype: 'float64' })
        .mul((2 * Math.PI) / (periodic ? size : size - 1));
      const terms = weights.map((weight, k) => angles.mul(k).cos().mul(weight));
      return terms.reduce((sum, term) => sum.add(term)).to(dtype);
    };
  },
});

function signalOf(x: Tensor): Tensor {
  const parts = x.to(x.dtype === 'float64' ? x.dtype : 'float32').unbind(-1);
  demand(parts.length === 1 || parts.length === 2, 'SHAPE', () => 'the last size must be 1 or 2');
  return parts.length === 1 ? parts[0] : rl.complex(parts[0], parts[1]);
}

function spectrum(signal: Tensor, length: number, axis: number, onesided: boolean): Tensor {
  if (onesided && signal.isFloatingPoint()) return rl.viewAsReal(rl.fft.rfft(signal, length, axis));
  const whole = rl.fft.fft(signal, length, axis);
  return rl.viewAsReal(onesided ? whole.narrow(axis, 0, (length >> 1) + 1) : whole);
}

export const signal: Operators = {
  BlackmanWindow: cosineWindow(0.42, -0.5, 0.08),
  DFT: {
    inputs: 'T n? n:axis?',
    build(a, { opset }) {
      const [inverse, onesided] = [a.flag('inverse'), a.flag('onesided')];
      return (x: Tensor, length?: number, given = opset < 20 ? 1 : -2) => {
        const axis = given < 0 ? given + x.ndim : given;
        if (!inverse)
          return spectrum(signalOf(x), length ?? x.size(axis), axis, onesided).to(x.dtype);
        if (onesided) return rl.fft.irfft(signalOf(x), length, axis).unsqueeze(-1).to(x.dtype);
        return rl.viewAsReal(rl.fft.ifft(signalOf(x), length, axis)).to(x.dtype);
      };
    },
  },
  HammingWindow: cosineWindow(25 / 46, -21 / 46),
  HannWindow: cosineWindow(0.5, -0.5),
  STFT: {
    inputs: 'T n t? n?',
    build(a) {
      const onesided = a.flag('onesided', true);
      return (x: Tensor, step: number, window?: Tensor, length = window?.numel() ?? x.size(1)) => {
        // PyTorch's exporters leave out the last dimension of a real signal.
        const frames = (x.ndim === 2 ? x : signalOf(x)).unfold(1, length, step);
        return spectrum(window ? frames.mul(window) : frames, length, 2, onesided).to(x.dtype);
      };
    },
  },
};
