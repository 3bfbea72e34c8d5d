// dist/browser/worker.mjs: the whole library, serving whichever of a loader and the pool starts it.
import { serveLoader } from './data/workers/serve';
import * as library from './index';
import { poolWorkerMain } from './runtime/pool-worker';

poolWorkerMain();
serveLoader(library);
