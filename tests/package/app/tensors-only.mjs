import { init, tensor } from 'rushlight';

globalThis.report = init().then(() => tensor([1, 2]).mul(2).sum().item() === 6);
