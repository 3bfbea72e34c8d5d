export { FunctionEvent, FunctionEventAvg, type InputShape, type Interval } from './event';
export { EventList, type GroupOptions } from './event-list';
export { Profiler, type ProfilerOptions, profile, recordFunction } from './profiler';
export { type ProfilerAction, type ScheduleOptions, schedule } from './schedule';
export type { TableOptions } from './table';
