// dist/node/index.js: the library, with a hidden way in for dist/node/loader-worker.js. A worker thus
// runs the same bundle that a dataset's module gets if it imports the package.
import { data } from '../../index';
import { serveLoader } from './serve';

export * from '../../index';

Object.defineProperty(data.fromModule, Symbol.for('rushlight.serveLoader'), { value: serveLoader });
