export * from '../generated/functional';
