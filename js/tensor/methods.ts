// Installs the generated methods, and the shorthands that are spelled differently from any op.
import { opMethods } from '../generated/methods';
import { checkTensor, defineMembers, type Tensor } from './tensor';

declare module './tensor' {
  interface Tensor {
    /** A view with the dimensions in reverse order. */
    readonly T: Tensor;
    /** A view with the last two dimensions swapped. */
    readonly mT: Tensor;
    /** `to('float32')`. */
    float(): Tensor;
    /** `to('float64')`. */
    double(): Tensor;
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
  float() {
    return this.to('float32');
  },
  double() {
    return this.to('float64');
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
