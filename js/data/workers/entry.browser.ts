// dist/browser/worker.mjs: the whole library, serving whichever of a loader and the pool starts it.
import '../../index';
import { serveLoader } from './serve';

serveLoader();
