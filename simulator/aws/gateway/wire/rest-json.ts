// https://smithy.io/2.0/aws/protocols/aws-restjson1-protocol.html
import { NotModelled } from '../../service.ts';
import { fromJson, parseBody, toJson } from './json.ts';
import { type Protocol, textReply, type WireReply, type WireRequest } from './protocol.ts';
import type { Fields, OperationShape } from './shape.ts';

export const restJsonProtocol: Protocol = {
  readRequest(request, operations) {
    for (const shape of operations.all()) {
      const labels = matchRoute(shape, request);
      if (labels) return { shape, input: readInput(shape, request, labels) };
    }
    throw new NotModelled(`No operation has the route ${request.method} ${request.path}.`);
  },

  writeReply(shape, output) {
    const headers: Record<string, string> = { 'content-type': 'application/json' };
    const rest = { ...output };
    let statusCode = shape.http?.[2] ?? 200;
    let payload: Uint8Array | undefined;
    for (const { name, traits } of shape.output.members.values()) {
      const value = output[name];
      if (traits.httpPayload) payload = Buffer.from((value ?? '') as Uint8Array | string);
      else if (value == null) continue;
      else if (traits.httpHeader) headers[traits.httpHeader.toLowerCase()] = String(value);
      else if (traits.httpResponseCode) statusCode = Number(value);
      else continue;
      delete rest[name];
    }
    return { statusCode, headers, body: payload ?? Buffer.from(JSON.stringify(toJson(shape.output, rest))) };
  },

  writeError({ code, message, status }): WireReply {
    return textReply(status, 'application/json', JSON.stringify({ message }), { 'x-amzn-errortype': code });
  },
};

/** The path's labels, if this is the operation's route. */
function matchRoute({ http }: OperationShape, request: WireRequest): Fields | undefined {
  if (http?.[0] !== request.method) return undefined;
  const [wanted, given] = [segmentsOf(http[1]), segmentsOf(request.path)];
  if (wanted.length !== given.length) return undefined;
  const labels: Fields = {};
  for (const [index, segment] of wanted.entries()) {
    if (segment.startsWith('{')) labels[segment.slice(1, -1)] = decodeURIComponent(given[index] ?? '');
    else if (segment !== given[index]) return undefined;
  }
  return labels;
}

function segmentsOf(path: string): string[] {
  return path.split('/').filter(Boolean);
}

function readInput(shape: OperationShape, { query, headers, body }: WireRequest, labels: Fields): Fields {
  const members = [...shape.input.members.values()];
  const payload = members.find(({ traits }) => traits.httpPayload);
  const fields: Fields = payload ? { [payload.name]: body.length > 0 ? body : undefined } : { ...parseBody(body) };
  for (const { name, traits } of members) {
    if (traits.httpHeader) fields[name] = headers[traits.httpHeader.toLowerCase()];
  }
  for (const [key, value] of Object.entries(query)) {
    fields[members.find(({ traits }) => traits.httpQuery === key)?.name ?? key] = value;
  }
  return fromJson(shape.input, { ...fields, ...labels }) as Fields;
}
