import * as rl from 'rushlight';

// Methods stand for operators, and shapes broadcast.
const a = rl.arange(6).reshape([2, 3]);
console.log(a.mul(10).add(rl.tensor([1, 2, 3])));

// Autograd finds the slope of a wave that dies away.
const x = rl.linspace(-6, 6, 160).requiresGrad_();
const y = x.mul(2).sin().div(x.square().add(1));
y.sum().backward();
plot({ y, slope: x.grad }, { x });

// Any matrix can be a picture.
const radius = x.square().add(x.index('40:120', null).square()).sqrt();
show(radius.mul(4).cos().div(radius.add(1)), 'Ripples');
