// Turns a profile into plain values that a worker can post.
import type { profiler } from 'rushlight';

type FunctionEvent = profiler.FunctionEvent;

export type ProfileSummary = ReturnType<typeof summarize>;
export type ProfileRow = ProfileSummary['rows'][number];
export type Span = ProfileSummary['spans'][number];

const BACKWARD_SCOPE = 1;

const depthOf = ({ cpuParent }: FunctionEvent): number => (cpuParent ? depthOf(cpuParent) + 1 : 0);

function kindOf({ isUserAnnotation, scope }: FunctionEvent): 'range' | 'backward' | 'op' {
  if (isUserAnnotation) return 'range';
  return scope === BACKWARD_SCOPE ? 'backward' : 'op';
}

export function summarize(profile: profiler.Profiler) {
  const events = profile.events();
  const origin = Math.min(...events.map(({ timeRange }) => timeRange.start));
  return {
    trace: profile.exportChromeTrace(),
    clockResolution: profile.clockResolution,
    duration: Math.max(...events.map(({ timeRange }) => timeRange.end)) - origin,
    rows: profile.keyAverages().map((group) => ({
      name: group.key ?? '',
      calls: group.count,
      selfTime: group.selfCpuTimeTotal,
      totalTime: group.cpuTimeTotal,
      flops: group.flops,
      peakBytes: group.cpuMemoryPeak,
    })),
    spans: events.map((event) => ({
      name: event.name,
      kind: kindOf(event),
      depth: depthOf(event),
      start: event.timeRange.start - origin,
      duration: event.cpuTimeTotal,
      shapes: event.inputShapes.filter((shape) => shape.length > 0),
    })),
  };
}
