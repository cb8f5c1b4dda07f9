// The request and reply of the Slack and webhook routes, in a form that does not depend on Lambda's event format.
export interface HttpRequest {
  /** Header names are in lower case. */
  headers: Record<string, string>;
  /** The raw body. Signatures are checked against these exact bytes. */
  body: Buffer;
}

export interface HttpReply {
  status: number;
  /** Sent as JSON. */
  body?: unknown;
}

export function errorReply(status: number, message: string): HttpReply {
  return { status, body: { message } };
}

export const UNSIGNED = errorReply(401, 'The signature is missing, wrong or more than five minutes old.');
