// Compiled by types.test.js, and never run.
import * as rl from 'rushlight';

const { nn } = rl;
const x = rl.zeros([2, 2]);

class Block extends nn.Module {
  conv = new nn.Conv2d(1, 1, 3, { padding: 1 });
  body = new nn.Sequential(new nn.ReLU(), new nn.Dropout(0.1), new nn.MaxPool2d(2));

  override forward(input: rl.Tensor): rl.Tensor {
    return this.body.forward(this.conv.forward(input)).mul(this.conv.kernelSize[0]);
  }
}

class Doubled extends nn.ReLU {
  override forward(input: rl.Tensor): rl.Tensor {
    return super.forward(input).mul(2);
  }
}

new nn.Sequential(new Block().eval(), new Doubled().eval()).forward(x).sum();
new nn.CTCLoss().forward(x, x, [2], x).item();
new nn.LSTM(2, 2).forward(x)[1][0].sum();

// @ts-expect-error The input is a tensor.
new nn.ReLU().forward([1, 2]);
// @ts-expect-error The input is missing.
new nn.Dropout().eval().forward();
// @ts-expect-error There is one input.
new nn.MaxPool2d(2).forward(x, x);
// @ts-expect-error The target is missing.
new nn.MSELoss().forward(x);
// @ts-expect-error The lengths are missing.
new nn.RNNTLoss().forward(x, x);
// @ts-expect-error The input is a tensor.
new nn.Linear(2, 2).forward(3);
// @ts-expect-error The state is a pair.
new nn.LSTM(2, 2).forward(x, x);
