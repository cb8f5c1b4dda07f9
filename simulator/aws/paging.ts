import type { Context } from './context.ts';
import { AwsError } from './service.ts';

export interface PageRequest {
  token: string | undefined;
  /** The caller's page size, if it gave one. */
  requested: number | undefined;
  /** AWS's page size when the caller gives none. */
  byDefault: number;
  /** AWS's largest page. */
  most: number;
}

/**
 * One page of `items`. The token names the next item, not its position, so that removals between pages skip nothing
 * that remains.
 */
export function pageOf<Item>(
  context: Pick<Context, 'pageSize'>,
  items: readonly Item[],
  keyOf: (item: Item) => string,
  { token, requested, byDefault, most }: PageRequest,
): { items: Item[]; next: string | undefined } {
  if (requested !== undefined && (requested < 1 || requested > most)) {
    throw new AwsError('ValidationError', `The page size must be from 1 to ${most}.`);
  }
  const start = token === undefined ? 0 : startOf(items, keyOf, token);
  const end = start + Math.min(requested ?? byDefault, context.pageSize ?? most);
  const following = items[end];
  const next = following === undefined ? undefined : Buffer.from(`${end} ${keyOf(following)}`).toString('base64url');
  return { items: items.slice(start, end), next };
}

function startOf<Item>(items: readonly Item[], keyOf: (item: Item) => string, token: string): number {
  const [, position, key] = /^(\d+) (.*)$/s.exec(Buffer.from(token, 'base64url').toString()) ?? [];
  if (position === undefined) throw new AwsError('InvalidNextToken', 'The token is not valid.');
  const expected = items[Number(position)];
  if (expected !== undefined && keyOf(expected) === key) return Number(position);
  const found = items.findIndex((item) => keyOf(item) === key);
  return found >= 0 ? found : Number(position);
}
