// A module of its own, so that fflate builds its tables only when an archive needs them. Its
// browser build works everywhere, and does not load Node's worker threads.
export { Inflate } from 'fflate/browser';
