export * from './crash-exports';
export { sanitize } from './sanitize';
