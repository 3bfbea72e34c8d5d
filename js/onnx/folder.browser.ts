export const isLinkedOutside = async (_model: string, _data: string): Promise<boolean> => false;
