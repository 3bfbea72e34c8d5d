export interface Preset {
  name: string;
  shape: string;
  a: string;
  b: string;
}

export const SHAPES = ['48', '6, 8', '2, 3, 8'];

export const PRESETS: Preset[] = [
  { name: 'Overlapping blocks', shape: '6, 8', a: ':3, 1:6', b: '2:5, 3:' },
  { name: 'Even and odd columns', shape: '6, 8', a: ':3, ::2', b: ':3, 1::2' },
  { name: 'Left and right', shape: '6, 8', a: '1:5, :4', b: '1:5, 4:' },
  { name: 'Top and bottom', shape: '6, 8', a: ':3', b: '3:' },
  { name: 'A row and a column', shape: '6, 8', a: '2, ::-1', b: ':, 5, None' },
  { name: 'Steps of 6 and 9', shape: '48', a: '::6', b: '1::9' },
  { name: 'A list copies', shape: '6, 8', a: '1:3', b: '[1, 2]' },
];
