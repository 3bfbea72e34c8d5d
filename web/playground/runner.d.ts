declare module 'virtual:runner' {
  /** The address of sandbox/runner.ts, bundled with the library as one classic script. */
  const url: string;
  export default url;
}
