export { checkpoint } from '../autograd/checkpoint';
