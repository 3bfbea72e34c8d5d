export * as data from './data/index';
export * from './essentials';
export * as io from './io/index';
export * from './io/top-level';
export * as nn from './nn/index';
export * as optim from './optim/index';
