// The page starts this once for the experiments, and once more for each file.
import * as rl from 'rushlight';
import { serve } from '../shell/remote';
import { readContents, readValues } from './contents';
import { crash, overflow, recover } from './experiments';

export type Api = typeof api;

let tensors: Parameters<typeof readValues>[0][] = [];

const api = {
  async start() {
    await rl.init();
    return rl.info();
  },
  overflow: (gradient: number, weight: number) => rl.scope(() => overflow(gradient, weight)),
  crash,
  recover,
  async open(file: Blob) {
    const [contents, found] = await readContents(file);
    tensors = found;
    return contents;
  },
  values: (index: number) => readValues(tensors[index]),
};

serve(api);
