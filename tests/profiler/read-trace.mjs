// Reads a trace from standard input with Chrome DevTools' trace engine, and prints its tree
// and its arrows.
import { json } from 'node:stream/consumers';
import { Handlers, Processor } from '@paulirish/trace_engine';

const { Meta, Renderer, Samples, NetworkRequests, Flows } = Handlers.ModelHandlers;
const processor = new Processor.TraceProcessor({ Meta, Renderer, Samples, NetworkRequests, Flows });
await processor.parse((await json(process.stdin)).traceEvents, {});

const spans = (nodes) =>
  [...nodes]
    .filter(({ entry }) => entry.ph === 'X')
    .map(({ entry, children }) => [entry.name, entry.dur, ...spans(children)]);

const threads = [...processor.data.Renderer.processes.values()].flatMap((p) => [
  ...p.threads.values(),
]);
const tree = threads.flatMap(({ tree }) => spans(tree?.roots ?? []));
const arrows = processor.data.Flows.flows.map((flow) => flow.map(({ name }) => name));
console.log(JSON.stringify({ tree, arrows }));
