import type { AwsCredentialIdentity, HttpAuthScheme, HttpRequest } from '@smithy/types';
import type { WireReply, WireRequest } from './wire/protocol.ts';

/** Settings for the constructor of any SDK client, which send its calls to the model. */
export interface SimulatedClientSettings {
  region: string;
  credentials: { accessKeyId: string; secretAccessKey: string };
  requestHandler: { handle(request: HttpRequest): Promise<{ response: WireReply }> };
}

/** A signer that writes only the signature's scope. Nothing checks a signature, so the hashing is skipped. */
const SCOPE_ONLY: HttpAuthScheme = {
  schemeId: 'aws.auth#sigv4',
  identityProvider: (config) => config.getIdentityProvider('aws.auth#sigv4'),
  signer: {
    async sign(request, { accessKeyId }: AwsCredentialIdentity) {
      const [service, region] = request.hostname.split('.');
      request.headers.authorization = `AWS4-HMAC-SHA256 Credential=${accessKeyId}/00000000/${region}/${service}/aws4_request`;
      return request;
    },
  },
};

const FAST_SETTINGS = { cacheMiddleware: true, httpAuthSchemes: [SCOPE_ONLY] };

// Fixed values for settings that a client would otherwise look for in the environment and on disk. That would let this
// machine's configuration change a simulation, and virtual time would run on while the client waits for a file.
const SELF_CONTAINED = {
  accountIdEndpointMode: 'disabled',
  authSchemePreference: [],
  defaultsMode: 'legacy',
  defaultUserAgentProvider: async () => [],
  disableClockSkewCorrection: true,
  disableRequestCompression: true,
  endpointDiscoveryEnabledProvider: async () => false,
  ignoreConfiguredEndpointUrls: true,
  requestMinCompressionSizeBytes: 0,
  retryMode: 'standard',
  sigv4aSigningRegionSet: ['*'],
  useDualstackEndpoint: false,
  useFipsEndpoint: false,
  userAgentAppId: async () => undefined,
};

/** `maxAttempts` is left to the caller, who must set it. */
export function clientSettingsFor(
  region: string,
  send: (request: WireRequest) => Promise<WireReply>,
): SimulatedClientSettings {
  return {
    ...SELF_CONTAINED,
    ...FAST_SETTINGS,
    region,
    credentials: { accessKeyId: 'simulated', secretAccessKey: 'simulated' },
    requestHandler: { handle: async (request) => ({ response: await send(wireRequestOf(request)) }) },
  };
}

function wireRequestOf({ method, path, query, headers, body }: HttpRequest): WireRequest {
  return {
    method,
    path,
    query: query ?? {},
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
    // The SDK's JSON bodies warn when they are asked for their value, as Buffer.from would do.
    body: body instanceof Uint8Array ? Buffer.copyBytesFrom(body) : Buffer.from(body ?? ''),
  };
}
