export { decode } from './read';
export type { Bytes, Source } from './source';
export { encode, type Format } from './write';
