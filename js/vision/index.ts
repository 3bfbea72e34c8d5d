export { type GridOptions, makeGrid } from './grid';
export { fromImage, type ImageSource, type Pixels, toImageData } from './pixels';
