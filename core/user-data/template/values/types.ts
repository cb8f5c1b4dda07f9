// Terraform's type system, for the values of a template.
import { countWork } from '../limits.ts';

/** Terraform's types. `dynamic` is the type of a bare `null`, and as a target means "whatever fits". */
export type Type =
  | { readonly kind: 'string' | 'number' | 'bool' | 'dynamic' }
  | CollectionType
  | { readonly kind: 'tuple'; readonly elements: readonly Type[] }
  | { readonly kind: 'object'; readonly attributes: ReadonlyMap<string, Type> };

export interface CollectionType {
  readonly kind: 'list' | 'set' | 'map';
  readonly element: Type;
}

export const STRING: Type = { kind: 'string' };
export const NUMBER: Type = { kind: 'number' };
export const BOOL: Type = { kind: 'bool' };
export const DYNAMIC: Type = { kind: 'dynamic' };

export function listOf(element: Type): CollectionType {
  return { kind: 'list', element };
}

export function setOf(element: Type): CollectionType {
  return { kind: 'set', element };
}

export function mapOf(element: Type): CollectionType {
  return { kind: 'map', element };
}

export function isPrimitive({ kind }: Type): boolean {
  return kind === 'string' || kind === 'number' || kind === 'bool';
}

export function isSequenceType({ kind }: Type): boolean {
  return kind === 'tuple' || kind === 'list' || kind === 'set';
}

/** The types directly inside a type. */
export function memberTypes(type: Type): readonly Type[] {
  if (type.kind === 'tuple') return type.elements;
  if (type.kind === 'object') return [...type.attributes.values()];
  return 'element' in type ? [type.element] : [];
}

/** The type at a tuple's position or an object's attribute, or that of any element of a collection. */
export function memberType(type: Type, key: number | string): Type | undefined {
  if (type.kind === 'tuple') return type.elements[Number(key)];
  if (type.kind === 'object') return type.attributes.get(String(key));
  return 'element' in type ? type.element : undefined;
}

export function mapValues<From, To>(
  entries: ReadonlyMap<string, From>,
  change: (value: From, key: string) => To,
): Map<string, To> {
  const changed = new Map<string, To>();
  for (const [key, value] of entries) changed.set(key, change(value, key));
  return changed;
}

const signatures = new WeakMap<Type, string>();

/** A text that is the same for two types exactly when they are equal. */
export function signature(type: Type): string {
  if (isPrimitive(type) || type.kind === 'dynamic') return type.kind.charAt(0);
  let known = signatures.get(type);
  if (known === undefined) {
    const members =
      type.kind === 'object'
        ? [...type.attributes].map(([name, member]) => JSON.stringify(name) + signature(member)).sort()
        : memberTypes(type).map(signature);
    known = `${type.kind}(${members.join()})`;
    // Counts against the limit that keeps a template from running too long.
    countWork(4 + known.length / 8);
    signatures.set(type, known);
  }
  return known;
}

export function sameType(a: Type, b: Type): boolean {
  return a === b || (a.kind === b.kind && signature(a) === signature(b));
}

export function describeType({ kind }: Type): string {
  if (kind === 'dynamic') return 'null';
  return kind === 'object' ? 'an object' : `a ${kind}`;
}
