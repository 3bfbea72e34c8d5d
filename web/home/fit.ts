// #region fit
import * as rl from 'rushlight';
// #endregion

export async function fitLine(): Promise<{ slope: number; intercept: number }> {
  // #region fit
  await rl.init();
  const x = rl.randn(64, 1);
  const y = x.mul(3).add(2); // the line to find

  const line = new rl.nn.Linear(1, 1);
  const sgd = new rl.optim.SGD(line.parameters(), { lr: 0.1 });
  for (let step = 0; step < 100; step++) {
    sgd.zeroGrad();
    rl.nn.functional.mseLoss(line.forward(x), y).backward();
    sgd.step();
  }
  // #endregion
  const [slope, intercept] = line.parameters().map((parameter) => Number(parameter.item()));
  return { slope, intercept };
}
