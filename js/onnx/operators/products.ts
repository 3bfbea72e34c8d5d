import * as rl from '../../index';
import { type Operators, plain } from './operator';

type Tensor = rl.Tensor;

export const products: Operators = {
  Det: plain('T', (x: Tensor) => rl.linalg.det(x)),
  Einsum: {
    inputs: 'W W*',
    build(a) {
      const equation = a.text('equation');
      return (...xs: Tensor[]) => rl.einsum(equation, ...xs).to(xs[0].dtype);
    },
  },
  Gemm: {
    inputs: 'W W B?',
    since: 7,
    build(a) {
      const [alpha, beta] = [a.float('alpha', 1), a.float('beta', 1)];
      const [turnsLeft, turnsRight] = [a.flag('transA'), a.flag('transB')];
      return (x: Tensor, y: Tensor, bias?: Tensor) => {
        const [left, right] = [turnsLeft ? x.t() : x, turnsRight ? y.t() : y];
        if (bias) return rl.addmm(bias, left, right, { alpha, beta });
        return alpha === 1 ? left.mm(right) : left.mm(right).mul(alpha);
      };
    },
  },
  MatMul: plain('W W', rl.matmul),
};
