/** A browser has nowhere to write a dump. */
export const saveDump = (): string | null => null;
