/** The classifier: 28x28 grey images in, scores for 10 classes out. `nn` is `rl.nn`. */
export function createModel(nn) {
  return new nn.Sequential(
    new nn.Conv2d(1, 16, 3, { padding: 1 }),
    new nn.BatchNorm2d(16),
    new nn.ReLU(),
    new nn.MaxPool2d(2),
    new nn.Conv2d(16, 32, 3, { padding: 1 }),
    new nn.BatchNorm2d(32),
    new nn.ReLU(),
    new nn.MaxPool2d(2),
    new nn.Flatten(),
    new nn.Linear(32 * 7 * 7, 10),
  );
}

/** The name of each label. */
export const CLASSES = [
  'T-shirt/top',
  'Trouser',
  'Pullover',
  'Dress',
  'Coat',
  'Sandal',
  'Shirt',
  'Sneaker',
  'Bag',
  'Ankle boot',
];

/** Turns pixels from 0 to 255 into the model's input, with the training set's mean and deviation. */
export const normalize = (pixels) =>
  pixels.to('float32', { copy: true }).div_(255).sub_(0.286).div_(0.353);
