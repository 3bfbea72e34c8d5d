// Installs the generated methods, and the shorthands that are spelled differently from any op.
import { imag, real } from '../generated/functions';
import { opMethods } from '../generated/methods';
import { scope } from '../runtime/scope';
import { checkTensor, defineMembers, type Tensor } from './tensor';

declare module './tensor' {
  interface Tensor {
    /** A view with the dimensions in reverse order. */
    readonly T: Tensor;
    /** A view with the last two dimensions swapped. */
    readonly mT: Tensor;
    /** The conjugate of `mT`: a copy if it is complex. */
    readonly mH: Tensor;
    /** A view of the real parts. */
    readonly real: Tensor;
    /** A view of a complex tensor's imaginary parts. */
    readonly imag: Tensor;
    /** `to('float32')`. */
    float(): Tensor;
    /** `to('float64')`. */
    double(): Tensor;
    /** `to('float16')`. */
    half(): Tensor;
    /** `to('bfloat16')`. */
    bfloat16(): Tensor;
    /** `to('int64')`. */
    long(): Tensor;
    /** `to('int32')`. */
    int(): Tensor;
    /** `to('int16')`. */
    short(): Tensor;
    /** `to('uint8')`. */
    byte(): Tensor;
    /** `to('bool')`. */
    bool(): Tensor;
    /** `to(other.dtype)`. */
    typeAs(other: Tensor): Tensor;
    /** `view(other.shape)`. */
    viewAs(other: Tensor): Tensor;
    /** `reshape(other.shape)`. */
    reshapeAs(other: Tensor): Tensor;
    /** `expand(other.shape)`. */
    expandAs(other: Tensor): Tensor;
  }
}

defineMembers(opMethods);

defineMembers({
  get T() {
    return this.permute(Array.from({ length: this.ndim }, (_, dim) => -1 - dim));
  },
  get mT() {
    return this.transpose(-2, -1);
  },
  get mH() {
    return this.isComplex() ? scope(() => this.mT.conj()) : this.mT;
  },
  get real() {
    return real(this);
  },
  get imag() {
    return imag(this);
  },
  float() {
    return this.to('float32');
  },
  double() {
    return this.to('float64');
  },
  half() {
    return this.to('float16');
  },
  bfloat16() {
    return this.to('bfloat16');
  },
  long() {
    return this.to('int64');
  },
  int() {
    return this.to('int32');
  },
  short() {
    return this.to('int16');
  },
  byte() {
    return this.to('uint8');
  },
  bool() {
    return this.to('bool');
  },
  typeAs(other: Tensor) {
    return this.to(checkTensor('typeAs', 'other', other).dtype);
  },
  viewAs(other: Tensor) {
    return this.view(checkTensor('viewAs', 'other', other).shape);
  },
  reshapeAs(other: Tensor) {
    return this.reshape(checkTensor('reshapeAs', 'other', other).shape);
  },
  expandAs(other: Tensor) {
    return this.expand(checkTensor('expandAs', 'other', other).shape);
  },
});
