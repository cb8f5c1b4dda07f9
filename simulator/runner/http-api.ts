import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import type { Place } from '../aws/place.ts';
import type { Lambda } from './lambda/lambda.ts';
import type { StackApi } from './stack/types.ts';

export interface HttpRequest {
  path: string;
  headers?: Record<string, string>;
  body?: string;
}

export interface HttpReply {
  status: number;
  body: string;
}

/** API Gateway's HTTP API, with Lambda integrations in payload format 2.0. */
export interface HttpApi {
  deploy(api: StackApi | undefined): void;
  post(request: HttpRequest): Promise<HttpReply>;
}

export function createHttpApi(place: Place, lambda: Pick<Lambda, 'admits' | 'invoke'>, newId: () => string): HttpApi {
  let api: StackApi | undefined;
  let bucket = { tokens: Number.POSITIVE_INFINITY, at: Date.now() };

  function takeToken({ burst, perSecond }: StackApi): boolean {
    const tokens = Math.min(burst, bucket.tokens + ((Date.now() - bucket.at) / 1000) * perSecond);
    if (tokens >= 1) bucket = { tokens: tokens - 1, at: Date.now() };
    return tokens >= 1;
  }

  return {
    deploy(deployed) {
      api = deployed;
    },
    async post(request) {
      const { pathname } = urlOf(request);
      const target = api?.routes.get(`POST ${pathname}`);
      if (!api || !target) return refusal(404, 'Not Found');
      if (!takeToken(api)) return refusal(429, 'Too Many Requests');
      if (!lambda.admits(target, 'apigateway.amazonaws.com', `${api.arn}/$default/POST${pathname}`)) {
        return refusal(500, 'Internal Server Error');
      }
      const { payload, failed } = await lambda.invoke(target, JSON.stringify(eventFor(place, request, newId())));
      return failed ? refusal(500, 'Internal Server Error') : replyOf(payload);
    },
  };
}

function urlOf({ path }: HttpRequest): URL {
  return new URL(`https://simulated.invalid/${path.replace(/^\//, '')}`);
}

function refusal(status: number, message: string): HttpReply {
  return { status, body: JSON.stringify({ message }) };
}

function eventFor(place: Place, request: HttpRequest, requestId: string): APIGatewayProxyEventV2 {
  const { pathname, search, host } = urlOf(request);
  const headers = Object.fromEntries(
    Object.entries(request.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
  );
  // API Gateway encodes every body in base64 unless it is plainly text. That includes forms.
  const isBase64Encoded = !/^(text\/|application\/(json|xml|javascript))/.test(headers['content-type'] ?? '');
  const routeKey = `POST ${pathname}`;
  return {
    version: '2.0',
    routeKey,
    rawPath: pathname,
    rawQueryString: search.slice(1),
    headers,
    body: request.body ? Buffer.from(request.body).toString(isBase64Encoded ? 'base64' : 'utf8') : undefined,
    isBase64Encoded,
    requestContext: {
      accountId: place.account,
      apiId: 'simulated',
      domainName: host,
      domainPrefix: 'simulated',
      http: {
        method: 'POST',
        path: pathname,
        protocol: 'HTTP/1.1',
        sourceIp: '192.0.2.1',
        userAgent: headers['user-agent'] ?? '',
      },
      requestId,
      routeKey,
      stage: '$default',
      time: new Date().toUTCString(),
      timeEpoch: Date.now(),
    },
  };
}

function replyOf(payload: string): HttpReply {
  const result = JSON.parse(payload);
  // Without a status code, the whole result is the body.
  if (result?.statusCode === undefined) return { status: 200, body: payload };
  const body = Buffer.from(result.body ?? '', result.isBase64Encoded ? 'base64' : 'utf8').toString();
  return { status: result.statusCode, body };
}
