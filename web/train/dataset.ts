// The committed sample of Fashion-MNIST, which the Node example also uses.
import * as rl from 'rushlight';
import { readIdx } from '../../examples/fashion-mnist/idx.mjs';
import { normalize } from '../../examples/fashion-mnist/model.mjs';
import testImages from '../../examples/fashion-mnist/sample/t10k-images-idx3-ubyte.gz?url';
import testLabels from '../../examples/fashion-mnist/sample/t10k-labels-idx1-ubyte.gz?url';
import trainImages from '../../examples/fashion-mnist/sample/train-images-idx3-ubyte.gz?url';
import trainLabels from '../../examples/fashion-mnist/sample/train-labels-idx1-ubyte.gz?url';

export interface Split {
  /** uint8, of shape [count, 1, 28, 28]. */
  pixels: rl.Tensor;
  /** The same as the model takes them. */
  images: rl.Tensor;
  labels: rl.Tensor;
}

async function fetchTensor(url: string): Promise<rl.Tensor> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`fetching ${url} gave status ${response.status}`);
  const { shape, values } = await readIdx(new Uint8Array(await response.arrayBuffer()));
  return rl.tensor(values, { shape });
}

async function fetchSplit(...urls: string[]): Promise<Split> {
  const [pictures, labels] = await Promise.all(urls.map(fetchTensor));
  const pixels = pictures.unsqueeze(1);
  return { pixels, images: normalize(pixels), labels: labels.to('int64') };
}

export const fetchSample = (): Promise<[train: Split, test: Split]> =>
  Promise.all([fetchSplit(trainImages, trainLabels), fetchSplit(testImages, testLabels)]);
