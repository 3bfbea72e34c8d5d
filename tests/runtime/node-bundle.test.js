const rl = require('rushlight');

test.each([
  ['io.encode', () => rl.io, 'encode'],
  ['nn.functional.relu', () => rl.nn.functional, 'relu'],
  ['autograd.grad', () => rl.autograd, 'grad'],
])('Jest can spy on %s and restore it', (_, namespace, name) => {
  const original = namespace()[name];
  const spy = jest.spyOn(namespace(), name).mockReturnValue('mocked');
  expect(namespace()[name]()).toBe('mocked');
  spy.mockRestore();
  expect(namespace()[name]).toBe(original);
});

test('load and save have their names', () => {
  expect([rl.load.name, rl.save.name]).toEqual(['load', 'save']);
});

test("an isolated copy's layers hold that copy's tensors", () => {
  let other;
  jest.isolateModules(() => {
    other = require('rushlight');
  });
  expect(other.Tensor).not.toBe(rl.Tensor);
  for (const { nn, Tensor } of [other, rl])
    expect(new nn.Linear(1, 1).weight).toBeInstanceOf(Tensor);
});

test('classes keep their names', () => {
  for (const space of [rl, rl.nn, rl.optim, rl.optim.lrScheduler, rl.profiler]) {
    const classes = Object.keys(space).filter((name) => /^[A-Z]/.test(name));
    expect(classes.map((name) => space[name].name)).toEqual(classes);
  }
});
