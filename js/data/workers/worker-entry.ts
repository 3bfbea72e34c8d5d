// dist/browser/worker.mjs: the whole library, serving whichever of a loader and the pool starts it.
import '../../index';
import { poolWorkerMain } from '../../runtime/pool-worker';
import { serveLoader } from './serve';

poolWorkerMain();
serveLoader();
