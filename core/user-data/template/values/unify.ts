// Terraform's rules for converting between types, and for finding a type that several values share. `dynamic` is the
// type of a bare `null`, and as a target means "whatever fits". `countWork` charges each search against the template's
// limit on evaluation steps.
import { countWork } from '../limits.ts';
import {
  type CollectionType,
  DYNAMIC,
  isPrimitive,
  memberType,
  memberTypes,
  sameType,
  signature,
  type Type,
} from './types.ts';

/** The one type that all of `given` convert to, chosen as Terraform does for `? :`, `tolist` and the like. */
export function unify(given: readonly Type[]): Type | undefined {
  countWork(given.length);
  const types = [...new Map(given.map((type) => [signature(type), type])).values()];
  if (types.length <= 1) return types[0];
  const kinds = new Set(types.map(({ kind }) => kind));
  const hasDynamic = kinds.delete('dynamic');
  const [kind] = kinds;
  if (kinds.size === 1 && !types.some(isPrimitive)) {
    if (hasDynamic) return DYNAMIC;
    if (kind === 'list' || kind === 'set' || kind === 'map') return unifyAsCollection(kind, types);
    return unifyStructures(types);
  }
  if (kinds.has('object') && kinds.has('tuple')) return undefined;
  if (kinds.size === 2) {
    const mixed =
      (kinds.has('map') && kinds.has('object') && unifyMixed('map', 'object', types)) ||
      (kinds.has('list') && kinds.has('tuple') && unifyMixed('list', 'tuple', types));
    if (mixed) return mixed;
  }
  return byPreference(types).find((target) => allConvert(types, target));
}

/** Whether a conversion exists. It may still fail on a value, as from "x" to a number. */
export function converts(from: Type, to: Type): boolean {
  countWork(1);
  if (from.kind === 'dynamic' || to.kind === 'dynamic' || sameType(from, to)) return true;
  switch (to.kind) {
    case 'list':
    case 'set':
    case 'map':
      return elementTarget(from, to) !== undefined;
    case 'tuple':
      return (
        from.kind === 'tuple' &&
        from.elements.length === to.elements.length &&
        to.elements.every((element, index) => memberConverts(from, index, element))
      );
    case 'object':
      return (
        (from.kind === 'object' || from.kind === 'map') &&
        [...to.attributes].every(([name, attribute]) => memberConverts(from, name, attribute))
      );
    default:
      return isPrimitive(from) && (from.kind === 'string' || to.kind === 'string');
  }
}

/** The type to which each member of `from` is converted to make the collection `to`, if there is one. */
export function elementTarget(from: Type, to: CollectionType): Type | undefined {
  const sources = to.kind === 'map' ? ['map', 'object'] : ['list', 'set', 'tuple'];
  if (!sources.includes(from.kind)) return undefined;
  const members = memberTypes(from);
  if (members.length === 0) return to.element;
  if (to.element.kind !== 'dynamic') return allConvert(members, to.element) ? to.element : undefined;
  const target = unify(members);
  // A tuple does not convert if its members have known types that unify only to `dynamic`.
  const hidesTypes = target?.kind === 'dynamic' && members.some(({ kind }) => kind !== 'dynamic');
  return target && !(hidesTypes && from.kind === 'tuple') && allConvert(members, target) ? target : undefined;
}

function memberConverts(from: Type, key: number | string, to: Type): boolean {
  const member = memberType(from, key);
  return member !== undefined && converts(member, to);
}

function allConvert(types: readonly Type[], target: Type): boolean {
  return types.every((type) => converts(type, target));
}

function unifyAsCollection(kind: CollectionType['kind'], types: readonly Type[]): Type | undefined {
  const element = unify(types.flatMap(memberTypes));
  return element && allConvert(types, { kind, element }) ? { kind, element } : undefined;
}

/** Tuples of one length, or objects with the same names, unify member by member. Others become a list or a map. */
function unifyStructures(types: readonly Type[]): Type | undefined {
  const [first = DYNAMIC] = types;
  const asCollection = first.kind === 'tuple' ? 'list' : 'map';
  if (!types.every((type) => sameShape(type, first))) return unifyAsCollection(asCollection, types);
  const members = new Map<string, Type>();
  for (const key of keysOf(first)) {
    const member = unify(types.map((type) => memberType(type, key) ?? DYNAMIC));
    if (!member) return undefined;
    members.set(key, member);
  }
  const unified: Type =
    first.kind === 'tuple'
      ? { kind: 'tuple', elements: [...members.values()] }
      : { kind: 'object', attributes: members };
  return allConvert(types, unified) ? unified : unifyAsCollection(asCollection, types);
}

/** Unifies tuples with lists, or objects with maps, by first turning the tuples or objects into one collection type. */
function unifyMixed(kind: 'list' | 'map', structure: Type['kind'], types: readonly Type[]): Type | undefined {
  const structures = types.filter((type) => type.kind === structure);
  const collection = unifyAsCollection(kind, structures);
  const unified = collection && unify(types.map((type) => (type.kind === structure ? collection : type)));
  return unified?.kind === kind ? unified : undefined;
}

function keysOf(type: Type): string[] {
  return type.kind === 'object' ? [...type.attributes.keys()] : Object.keys(memberTypes(type));
}

function sameShape(a: Type, b: Type): boolean {
  const keys = keysOf(a);
  countWork(keys.length);
  return keys.length === memberTypes(b).length && keys.every((key) => memberType(b, key));
}

/** Sorts the more general types first. `preference` is only a partial order, so this is a topological sort. */
function byPreference(types: readonly Type[]): Type[] {
  countWork(types.length ** 2);
  const waiting = new Map(types.map((type) => [type, types.filter((other) => preference(other, type) < 0).length]));
  const sorted = types.filter((type) => waiting.get(type) === 0);
  for (const placed of sorted) {
    for (const [type, count] of waiting) {
      if (preference(placed, type) >= 0) continue;
      waiting.set(type, count - 1);
      if (count === 1) sorted.push(type);
    }
  }
  return sorted;
}

/** In each pair, the first kind is the more general. */
const PREFERRED_KINDS = ['string number', 'string bool', 'list tuple', 'list set', 'tuple set', 'map object'];

/** Negative if `a` is the more general type, positive if `b` is, and otherwise zero. */
function preference(a: Type, b: Type): number {
  if (a.kind === 'dynamic' || b.kind === 'dynamic') return Number(a.kind === 'dynamic') - Number(b.kind === 'dynamic');
  if (a.kind !== b.kind) {
    if (PREFERRED_KINDS.includes(`${a.kind} ${b.kind}`)) return -1;
    return PREFERRED_KINDS.includes(`${b.kind} ${a.kind}`) ? 1 : 0;
  }
  if (!sameShape(a, b)) return 0;
  const votes = keysOf(a).map((key) => preference(memberType(a, key) ?? DYNAMIC, memberType(b, key) ?? DYNAMIC));
  return Number(votes.some((vote) => vote > 0)) - Number(votes.some((vote) => vote < 0));
}
