import * as rl from '../../index';
import { malformed } from '../errors';
import { type Declared, isSupported } from '../format/types';
import { type Datum, Small, toNumber, toTensor } from '../values';
import type { Operators } from './operator';

function emptyScan({ dtype, shape }: Declared): rl.Tensor {
  const sizes = (shape ?? []).map((size) => (typeof size === 'number' ? size : 0));
  return rl.empty([0, ...sizes], { dtype: isSupported(dtype) ? dtype : 'float32' });
}

export const control: Operators = {
  If: {
    inputs: 'n',
    outputs: Infinity,
    runsLate: true,
    build(_, { subgraph, outputs }) {
      const [yes, no] = ['then_branch', 'else_branch'].map((name) => subgraph(name, 0, outputs));
      return (condition: number) => (condition ? yes : no).run([]);
    },
  },
  Loop: {
    inputs: 'n? n? D*',
    outputs: Infinity,
    runsLate: true,
    build(_, { subgraph, inputs, outputs }) {
      const carriedCount = Math.max(inputs - 2, 0);
      if (outputs < carriedCount) throw malformed('it has fewer outputs than carried values');
      const body = subgraph('body', 2 + carriedCount, 1 + outputs);
      return (most = Infinity, condition?: number, ...first: Datum[]) => {
        const scans: rl.Tensor[][] = Array.from({ length: outputs - carriedCount }, () => []);
        let carried = first;
        let goesOn = condition !== 0;
        for (let i = 0; i < most && goesOn; i++) {
          const [again, ...results] = body.run([
            new Small([i], true),
            new Small([1], true, 'bool'),
            ...carried,
          ]);
          // Without a condition of its own, the loop pays no heed to that of its body.
          goesOn = condition === undefined || toNumber(again) !== 0;
          for (const spent of i ? [again, ...carried] : [again])
            if (spent instanceof rl.Tensor) spent.dispose();
          carried = results.slice(0, carriedCount);
          for (const [k, scan] of scans.entries()) scan.push(toTensor(results[carriedCount + k]));
        }
        const stacked = scans.map((scan, k) =>
          scan.length ? rl.stack(scan) : emptyScan(body.outputs[1 + carriedCount + k]),
        );
        return [...carried, ...stacked];
      };
    },
  },
};
