import type { AwsError } from '../../service.ts';
import type { Fields, OperationShape } from './shape.ts';

export interface WireRequest {
  method: string;
  /** The request's path, still percent-encoded. */
  path: string;
  query: Record<string, unknown>;
  /** The headers, with their names in lower case. */
  headers: Record<string, string | undefined>;
  body: Buffer;
}

export interface WireReply {
  statusCode: number;
  headers: Record<string, string>;
  body: Uint8Array;
}

export interface Operations {
  /** Throws NotModelled for a name that has no schema. */
  named(name: string): OperationShape;
  all(): OperationShape[];
}

/** The server's side of one of AWS's wire protocols. */
export interface Protocol {
  readRequest(request: WireRequest, operations: Operations): { shape: OperationShape; input: Fields };
  writeReply(shape: OperationShape, output: Fields): WireReply;
  writeError(error: AwsError): WireReply;
}

export function textReply(
  statusCode: number,
  contentType: string,
  text: string,
  headers: Record<string, string> = {},
): WireReply {
  return { statusCode, headers: { 'content-type': contentType, ...headers }, body: Buffer.from(text) };
}

export function faultOf(error: AwsError): 'Sender' | 'Receiver' {
  return error.status < 500 ? 'Sender' : 'Receiver';
}
