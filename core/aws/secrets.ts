import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { Aws } from './connection.ts';

/** Long enough to spare a burst of requests the call, short enough for a rotation to take hold at once. */
const KEEP_MS = 60_000;

const caches = new WeakMap<Aws, Map<string, { value: string; readAt: number }>>();

export async function readSecret(aws: Aws, SecretId: string): Promise<string> {
  const cache = caches.get(aws) ?? new Map();
  caches.set(aws, cache);
  const known = cache.get(SecretId);
  if (known && Date.now() - known.readAt < KEEP_MS) return known.value;

  const { SecretString } = await aws.client(SecretsManagerClient).send(new GetSecretValueCommand({ SecretId }));
  if (!SecretString) throw new Error(`Secret ${SecretId} holds no text. Store its value as a string.`);
  cache.set(SecretId, { value: SecretString, readAt: Date.now() });
  return SecretString;
}
