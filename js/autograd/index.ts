import './members';

export { backward, type GradOptions, grad } from './backward';
