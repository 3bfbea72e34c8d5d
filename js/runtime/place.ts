/** @internal What is running, where a stack trace cannot say: the node of an ONNX graph, or ''. */
export const place = { current: '' };
