// The entry of the library's bundles. Its hidden way in lets a loader's worker run the same file as
// the calling thread, which is also the one that a dataset's module gets if it imports the package.
import { data } from '../../index';
import { serveLoader } from './serve';

export * from '../../index';

Object.defineProperty(data.fromModule, Symbol.for('rushlight.serveLoader'), { value: serveLoader });
