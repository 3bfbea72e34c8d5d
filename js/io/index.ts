export type { DecodeOptions, LoadOptions, Progress } from './options';
export { decode } from './read';
export type { Bytes, Source } from './source';
export { encode, type Format, type SaveOptions } from './write';
