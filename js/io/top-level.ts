export { load } from './read';
export { save } from './write';
