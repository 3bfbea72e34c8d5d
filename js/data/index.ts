export { BatchSampler, type BatchSamplerState } from './batch-sampler';
export { type Collated, defaultCollate } from './collate';
export {
  type Dataset,
  type IterableDataset,
  type MapDataset,
  randomSplit,
  Subset,
  TensorDataset,
} from './datasets';
export type { SampleContext, SeedOptions } from './keyed-random';
export { DataLoader, DataLoader as StatefulDataLoader } from './loader';
export type { DataLoaderOptions } from './loader-options';
export {
  DistributedSampler,
  DistributedSampler as StatefulDistributedSampler,
  RandomSampler,
  type Sampler,
  type SamplerState,
  SequentialSampler,
  SubsetRandomSampler,
  WeightedRandomSampler,
} from './samplers';
export type { LoaderState } from './state';
