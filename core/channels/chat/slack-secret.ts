// Reads one of the Slack app's two credentials from their JSON secret in Secrets Manager.
import type { Aws } from '../../aws/connection.ts';
import { readSecret } from '../../aws/secrets.ts';

export async function readSlackSecret(aws: Aws, name: string, field: 'signingSecret' | 'botToken'): Promise<string> {
  const value = fieldOf(await readSecret(aws, name), field);
  if (value) return value;
  throw new Error(`Secret ${name} has no ${field}. Store it as {"signingSecret": "…", "botToken": "…"}.`);
}

function fieldOf(json: string, field: string): string | undefined {
  try {
    return JSON.parse(json.trim())[field].trim();
  } catch {
    // The error is dropped, because JSON.parse quotes its input and would put the secret in the logs.
    return undefined;
  }
}
