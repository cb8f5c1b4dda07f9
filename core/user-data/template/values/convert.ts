// Converts template values between Terraform's types, by Terraform's rules. A `Sequence` is a tuple, list or set, and a
// `Mapping` an object or map. An `Unknown` stands for an expression whose failure may yet be ignored, and has only a
// type. To "unify" types is to find one that they all convert to.
import { fail, unsupported } from '../failure.ts';
import { countWorkOnText } from '../limits.ts';
import { set } from './equality.ts';
import { BigFloat } from './number.ts';
import { numberText, parseNumber } from './number-text.ts';
import {
  type CollectionType,
  DYNAMIC,
  describeType,
  isPrimitive,
  mapValues,
  memberType,
  memberTypes,
  sameType,
  type Type,
} from './types.ts';
import { converts, elementTarget, unify } from './unify.ts';
import { describe, list, Mapping, map, Null, object, Sequence, tuple, typeOf, Unknown, type Value } from './value.ts';

export function mismatch(wanted: string, value: Value): never {
  return fail(`Expected ${wanted} but found ${describe(value)}.`);
}

export function asString(value: Value): string {
  if (typeof value === 'string' || typeof value === 'boolean') return String(value);
  return value instanceof BigFloat ? numberText(value) : mismatch('a string', value);
}

/** Converts a value to the string that goes into the rendered text. */
export function asText(value: Value): string {
  if (value instanceof Null) fail('A null cannot be put into text. Give it a value, or guard it with %{ if }.');
  if (value instanceof Sequence || value instanceof Mapping) {
    fail(`Text cannot hold ${describe(value)}. Use join, jsonencode or a %{ for } loop.`);
  }
  return asString(value);
}

export function asNumber(value: Value): BigFloat {
  if (value instanceof BigFloat) return value;
  if (typeof value !== 'string') return mismatch('a number', value);
  countWorkOnText(value.length);
  return parseNumber(value) ?? fail('Expected a number but found a string that does not hold one.');
}

export function asBool(value: Value): boolean {
  if (value === true || value === 'true' || value === '1') return true;
  if (value === false || value === 'false' || value === '0') return false;
  if (typeof value !== 'string') return mismatch('a bool', value);
  return fail('Expected a bool but found a string other than "true" or "false". Compare it, as in name != "".');
}

/** Terraform's automatic conversion. A `dynamic` in the target leaves that part to the value. */
export function convert(value: Value, target: Type): Value {
  const type = typeOf(value);
  if (target.kind === 'dynamic' || sameType(type, target)) return value;
  if (value instanceof Null || value instanceof Unknown) {
    if (!converts(type, target)) mismatch(describeType(target), value);
    return value instanceof Null ? new Null(fillDynamic(type, target)) : new Unknown(fillDynamic(type, target));
  }
  switch (target.kind) {
    case 'string':
      return asString(value);
    case 'number':
      return asNumber(value);
    case 'bool':
      return asBool(value);
    case 'list':
    case 'set':
    case 'map':
      return toCollection(value, target);
    default:
      return toStructure(value, target);
  }
}

export function toCollection(value: Value, target: CollectionType): Sequence | Mapping {
  const isContainer = value instanceof Mapping || value instanceof Sequence;
  if (!isContainer || value instanceof Mapping !== (target.kind === 'map')) return mismatch(`a ${target.kind}`, value);
  if (sameType(value.type, target)) return value;
  const element = elementTarget(value.type, target) ?? mixedElements(target);
  const given = value instanceof Mapping ? [...value.entries.values()] : value.items;
  let members = given.map((member) => convert(member, element));
  // Where the target's element type is `dynamic`, members may have become different types, so they are unified again.
  const unifiesAgain = value instanceof Mapping ? element.kind !== 'tuple' : value.type.kind === 'tuple';
  if (unifiesAgain && target.kind !== 'set' && !isPrimitive(element) && members.length > 0) {
    const common = element.kind === 'dynamic' && value instanceof Mapping ? DYNAMIC : unify(members.map(typeOf));
    members = members.map((member) => convert(member, common ?? mixedElements(target)));
  }
  const type = members.length > 0 ? (sharedType(members.map(typeOf)) ?? mixedElements(target)) : element;
  const typed = members.map((member) => convert(member, type));
  if (value instanceof Sequence) return target.kind === 'set' ? set(type, typed) : list(type, typed);
  return map(
    type,
    [...value.entries.keys()].map((key, index) => [key, typed[index] as Value]),
  );
}

/** The single type that all of `given` have, ignoring untyped nulls. */
export function sharedType(given: readonly Type[]): Type | undefined {
  const types = given.filter(({ kind }) => kind !== 'dynamic');
  const [first = DYNAMIC] = types;
  return types.every((type) => sameType(type, first)) ? first : undefined;
}

function mixedElements({ kind, element }: CollectionType): never {
  return fail(`Expected a ${kind} whose elements are ${isPrimitive(element) ? `${element.kind}s` : 'of one type'}.`);
}

function toStructure(value: Value, target: Type): Value {
  if (!converts(typeOf(value), target)) return mismatch(describeType(target), value);
  if (value instanceof Sequence) {
    return tuple(value.items.map((item, index) => convert(item, memberType(target, index) ?? DYNAMIC)));
  }
  if (!(value instanceof Mapping) || target.kind !== 'object') return mismatch(describeType(target), value);
  return object(
    mapValues(target.attributes, (type, name) =>
      convert(
        value.entries.get(name) ?? unsupported('Converting a map to an object with other keys is not supported.'),
        type,
      ),
    ),
  );
}

/** The type of a converted null: the target, with its dynamic parts taken from the type that the null had. */
function fillDynamic(from: Type | undefined, target: Type): Type {
  if (!from || from.kind === 'dynamic') return target;
  if (target.kind === 'dynamic') return from;
  if ('element' in target) return { kind: target.kind, element: fillDynamic(unify(memberTypes(from)), target.element) };
  const fill = (type: Type, key: number | string): Type => fillDynamic(memberType(from, key), type);
  if (target.kind === 'tuple') return { kind: 'tuple', elements: target.elements.map(fill) };
  return target.kind === 'object' ? { kind: 'object', attributes: mapValues(target.attributes, fill) } : target;
}
