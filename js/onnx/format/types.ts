// ONNX's element types, and the declared types of a graph's inputs and outputs.
import { isComplexDtype } from '../../runtime/complex';
import { DTYPES, type DType } from '../../runtime/dtypes';
import { malformed, quoted } from '../errors';
import type { ValueInfo } from '../value-info';
import type { Message } from './message';

// Indexed by TensorProto.DataType.
const NAMES =
  'undefined float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64 complex128 bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1'.split(
    ' ',
  );

export const typeName = (code: number): string => NAMES[code] ?? `number ${code}`;
export const typeCode = (dtype: DType): number => NAMES.indexOf(dtype);
export const isFloat = (type: string): boolean => /^b?float(16|32|64)$/.test(type);

export const isSupported = (type: string): type is DType =>
  DTYPES.includes(type as DType) && !isComplexDtype(type as DType);

export function supportedType(subject: string, type: string): DType {
  if (isSupported(type)) return type;
  throw malformed(`${subject} has the type ${type}, which is not supported`);
}

/** As `ValueInfo`, with any type that a file may name. */
export type Declared = Omit<ValueInfo, 'dtype'> & { dtype: string };

function readSize(dimension: Message): number | string {
  const size = dimension.has(1) ? dimension.int(1) : -1;
  return size >= 0 ? size : dimension.text(2) || '?';
}

/** Reads a ValueInfoProto. */
export function readDeclared(info: Message): Declared {
  const type = info.message(2);
  const tensor = type?.message(1);
  const other = type?.has(4) ? 'sequence' : type?.fields.length ? 'map or optional' : 'undefined';
  return {
    name: info.text(1),
    dtype: tensor ? typeName(tensor.int(1)) : other,
    shape: tensor?.message(2)?.messages(1).map(readSize) ?? null,
  };
}

export const supportedInfo = (role: string, { name, dtype, shape }: Declared): ValueInfo => ({
  name,
  dtype: supportedType(`the ${role} ${quoted(name)}`, dtype),
  shape,
});
