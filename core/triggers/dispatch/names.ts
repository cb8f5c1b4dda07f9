// Names executions, so that a repeated event or command does not start a second one.
import { createHash } from 'node:crypto';

const TICK_MS = 5 * 60_000;
// An execution name may have 80 letters, digits, hyphens and underscores. The hash and its hyphen take 17.
const MAX_LABEL_CHARS = 63;

/** An execution name that people can recognise by `label`. The same label and key always give the same name. */
export function executionName(label: string, key: string): string {
  const digest = createHash('sha256').update(`${label}\n${key}`).digest('hex');
  return `${label.replace(/[^\w-]/g, '_').slice(0, MAX_LABEL_CHARS)}-${digest.slice(0, 16)}`;
}

/**
 * A name that stays the same for one five-minute period. Step Functions rejects a duplicate name, so a repeated event
 * starts nothing, and a retry in a later period does.
 */
export function nameForTick(label: string, key: string, now: number): string {
  return executionName(label, `${key}\n${Math.floor(now / TICK_MS)}`);
}
