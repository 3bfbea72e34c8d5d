// Reads a trace from standard input with Chrome DevTools' trace engine, and prints its tree.
import { json } from 'node:stream/consumers';
import { Handlers, Processor } from '@paulirish/trace_engine';

const { Meta, Renderer, Samples, NetworkRequests } = Handlers.ModelHandlers;
const processor = new Processor.TraceProcessor({ Meta, Renderer, Samples, NetworkRequests });
await processor.parse((await json(process.stdin)).traceEvents, {});

const spans = (nodes) =>
  [...nodes]
    .filter(({ entry }) => entry.ph === 'X')
    .map(({ entry, children }) => [entry.name, entry.dur, ...spans(children)]);

const threads = [...processor.data.Renderer.processes.values()].flatMap((p) => [
  ...p.threads.values(),
]);
console.log(JSON.stringify(threads.flatMap(({ tree }) => spans(tree?.roots ?? []))));
