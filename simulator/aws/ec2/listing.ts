// Filters and pages, as every EC2 Describe call has them.
import type { Filter } from '@aws-sdk/client-ec2';
import type { Context } from '../context.ts';
import { pageOf } from '../paging.ts';
import { AwsError, NotModelled } from '../service.ts';
import type { Tag } from '../tags.ts';

const MOST_FILTER_VALUES = 200;

export type FilterFields<Item> = Record<string, (item: Item) => string | boolean | undefined>;

/** An item passes if it matches one value of every filter. */
export function filtered<Item extends { Tags?: readonly Tag[] | undefined }>(
  items: readonly Item[],
  filters: readonly Filter[] = [],
  fields: FilterFields<Item> = {},
): Item[] {
  if (filters.flatMap((filter) => filter.Values ?? []).length > MOST_FILTER_VALUES)
    throw new AwsError('FilterLimitExceeded', `The maximum number of filter values is ${MOST_FILTER_VALUES}`);
  const tests = filters.map(({ Name = '', Values = [] }) => {
    const read = readerOf(Name, fields);
    const accepts = acceptorOf(Values);
    return (item: Item) => read(item).some((value) => value !== undefined && accepts(String(value)));
  });
  return items.filter((item) => tests.every((test) => test(item)));
}

function readerOf<Item extends { Tags?: readonly Tag[] | undefined }>(
  name: string,
  fields: FilterFields<Item>,
): (item: Item) => (string | boolean | undefined)[] {
  if (name.startsWith('tag:')) return ({ Tags }) => [Tags?.find(({ Key }) => `tag:${Key}` === name)?.Value];
  if (name === 'tag-key') return ({ Tags = [] }) => Tags.map(({ Key }) => Key);
  const field = fields[name];
  if (!field) throw new NotModelled(`The filter ${name} is not modelled for this call.`);
  return (item) => [field(item)];
}

function acceptorOf(values: readonly string[]): (value: string) => boolean {
  const literals = new Set(values.filter((value) => !/[*?\\]/.test(value)));
  const patterns = values.filter((value) => !literals.has(value)).map(wildcard);
  return (value) => literals.has(value) || patterns.some((pattern) => pattern.test(value));
}

/** `*` is any text, `?` zero or one character, and a backslash escapes. */
export function wildcard(pattern: string): RegExp {
  const source = pattern.replace(/\*+|\\?./gs, (token) => {
    if (token.startsWith('*')) return '.*';
    return token === '?' ? '.?' : token.slice(-1).replace(/[^\w\s]/, (mark) => (mark < '\x80' ? `\\${mark}` : mark));
  });
  return new RegExp(`^${source}$`, 's');
}

export interface Paged {
  NextToken?: string | undefined;
  MaxResults?: number | undefined;
}

export function ec2Page<Item>(
  context: Context,
  items: readonly Item[],
  keyOf: (item: Item) => string,
  { NextToken, MaxResults }: Paged,
  { least = 5, most = 1000, ids = [] as readonly string[] } = {},
): { items: Item[]; next: string | undefined } {
  if (MaxResults !== undefined && ids.length > 0)
    throw new AwsError('InvalidParameterCombination', 'A list of IDs cannot be used with the parameter maxResults');
  if (MaxResults !== undefined && (MaxResults < least || MaxResults > most))
    throw new AwsError('InvalidParameterValue', `Value ( ${MaxResults} ) for maxResults must be ${least} to ${most}.`);
  return pageOf(context, items, keyOf, { token: NextToken, requested: MaxResults, byDefault: most, most });
}

/** Asking by ID fails as a whole if one ID is unknown; asking by filter does not. */
export function byIds<Item>(
  ids: readonly string[],
  find: (id: string) => Item | undefined,
  notFound: (missing: string) => AwsError,
): Item[] {
  const missing = ids.filter((id) => find(id) === undefined);
  if (missing.length > 0) throw notFound(missing.join(', '));
  return [...new Set(ids)].flatMap((id) => find(id) ?? []);
}
