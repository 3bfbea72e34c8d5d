import { isPlainObject } from './runtime/options';

const withFields = (namespace: object): object =>
  Object.fromEntries(
    Object.entries(namespace).map(([name, value]) => [
      name,
      isPlainObject(value) ? withFields(value) : value,
    ]),
  );

/**
 * What `require` gives. Its namespaces have plain fields in place of getters, so that `jest.spyOn`
 * can replace them. `shared` holds the modules that the package's other entries import.
 */
export const commonJsExports = (namespace: object, shared: object): object =>
  Object.defineProperties(withFields(namespace), {
    __esModule: { value: true },
    [Symbol.for('rushlight.shared')]: { value: shared },
  });
