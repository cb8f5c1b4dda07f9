import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { AwsError, NotModelled } from '../../service.ts';

export type Item = Record<string, AttributeValue>;

export function invalid(message: string): AwsError {
  return new AwsError('ValidationException', message);
}

/** https://docs.aws.amazon.com/amazondynamodb/latest/developerguide/CapacityUnitCalculations.html */
export function sizeOf(item: Item): number {
  return Object.entries(item).reduce((sum, [name, value]) => sum + Buffer.byteLength(name) + valueSize(value), 0);
}

function valueSize(value: AttributeValue): number {
  if (value.S !== undefined) return Buffer.byteLength(value.S);
  if (value.B !== undefined) return value.B.length;
  if (value.BOOL !== undefined || value.NULL !== undefined) return 1;
  if (value.N === undefined)
    throw new NotModelled(`The simulator does not model attributes of type ${Object.keys(value)}.`);
  if (value.N.trim() === '' || !Number.isFinite(Number(value.N))) {
    throw invalid(`The parameter cannot be converted to a numeric value: ${value.N}`);
  }
  return Math.ceil(value.N.length / 2) + 1;
}
