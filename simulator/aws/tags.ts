export interface Tag {
  Key?: string | undefined;
  Value?: string | undefined;
}

/** Later tags replace earlier ones of the same key. */
export function mergeTags(...lists: (readonly Tag[] | undefined)[]): { Key: string; Value: string }[] {
  const values = new Map(lists.flatMap((tags) => tags ?? []).map(({ Key = '', Value = '' }) => [Key, Value]));
  return [...values].map(([Key, Value]) => ({ Key, Value }));
}

/** The condition keys for a resource's tags, under `aws:ResourceTag` and the service's own prefix. */
export function resourceTagKeys(ownPrefix: string, tags: readonly Tag[] = []): Record<string, string> {
  const prefixes = ['aws:ResourceTag', ownPrefix];
  return Object.fromEntries(
    prefixes.flatMap((prefix) => tags.map(({ Key, Value = '' }) => [`${prefix}/${Key}`, Value])),
  );
}

export function requestTagKeys(tags: readonly Tag[] = []): Record<string, string | string[]> {
  if (tags.length === 0) return {};
  const values = tags.map(({ Key, Value = '' }) => [`aws:RequestTag/${Key}`, Value]);
  return { ...Object.fromEntries(values), 'aws:TagKeys': tags.map(({ Key = '' }) => Key) };
}
