// Reads secrets from Secrets Manager, with a short cache.
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { Aws } from './connection.ts';

/** How long a secret is cached: a burst of requests shares one call, and a rotated secret applies within a minute. */
const CACHE_MS = 60_000;

const caches = new WeakMap<Aws, Map<string, { value: string; readAt: number }>>();

export async function readSecret(aws: Aws, SecretId: string): Promise<string> {
  const cache = caches.get(aws) ?? new Map();
  caches.set(aws, cache);
  const known = cache.get(SecretId);
  if (known && Date.now() - known.readAt < CACHE_MS) return known.value;

  const { SecretString } = await aws.client(SecretsManagerClient).send(new GetSecretValueCommand({ SecretId }));
  if (!SecretString) throw new Error(`Secret ${SecretId} holds no text. Store its value as a string.`);
  cache.set(SecretId, { value: SecretString, readAt: Date.now() });
  return SecretString;
}
