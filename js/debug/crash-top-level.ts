export { CrashError } from '../runtime/crash';
export { reset } from '../runtime/init';
