// Python's spellings that JavaScript would let pass in silence. A Proxy at the far end of the
// prototype chain sees only the names that a tensor lacks, so it costs real members nothing. An
// `instanceof` or `in` that fails reaches it too, and takes about a tenth of a microsecond.
import { Handle } from '../runtime/handle';
import { warnOnce } from '../runtime/warnings';
import { Tensor } from './tensor';

// What integers, slices, arrays of them and tensors turn into when they are used as keys.
const isIndex = (key: string): boolean => /^([-\d:,. ]+$|tensor\()/.test(key);

function warnOfSpelling(key: string): void {
  const meant = key.replace(/(?<=[a-z\d])_([a-z])/g, (_, letter: string) => letter.toUpperCase());
  if (meant !== key && meant in Tensor.prototype)
    warnOnce(`a tensor has no ${key}; write ${meant}`);
}

// Array.from and the typed arrays' constructors ask for an iterator, and then for a length.
let askedForIterator = false;

const lastResort: ProxyHandler<object> = {
  get(target, key, receiver) {
    if (key === 'length' && askedForIterator) {
      warnOnce(
        'a tensor is not array-like, so Array.from(t) and new Float32Array(t) are empty; use t.tolist() or t.toTypedArray()',
      );
    } else if (typeof key === 'string' && key !== 'then') {
      if (isIndex(key)) warnOnce('t[i] does not index a tensor; write t.index(i)');
      else warnOfSpelling(key);
    }
    askedForIterator = key === Symbol.iterator;
    return Reflect.get(target, key, receiver);
  },

  set(target, key, value, receiver) {
    if (typeof key === 'string') {
      if (isIndex(key))
        warnOnce(
          't[i] = value does not change a tensor; write t.indexPut_([i], value) or t.data[i] = value',
        );
      else warnOfSpelling(key);
    }
    return Reflect.set(target, key, value, receiver);
  },
};

// The constructors' own assignments must find their names before they reach the Proxy.
for (const field of ['address', 'instance', 'owner', 'token', 'epitaph', 'cachedLayout']) {
  Object.defineProperty(Handle.prototype, field, { value: undefined, writable: true });
}

Object.setPrototypeOf(Handle.prototype, new Proxy({}, lastResort));
