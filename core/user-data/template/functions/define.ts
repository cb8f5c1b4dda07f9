// Helpers for defining Terraform's template functions: `define` and `variadic`, and a checker for each kind of
// argument.
import type { EvaluationContext } from '../evaluation/context.ts';
import { fail } from '../failure.ts';
import { countWork, countWorkOnText } from '../limits.ts';
import { asNumber, asString, mismatch, toCollection } from '../values/convert.ts';
import { DYNAMIC, listOf, STRING, setOf, type Type } from '../values/types.ts';
import { Mapping, Null, Sequence, type Value } from '../values/value.ts';

/**
 * Never gets an unknown value, the stand-in for an expression that failed. A string that it returns need not be
 * normalized to Unicode NFC, but those inside a collection must be.
 */
export type TemplateFunction = (args: readonly Value[], context: EvaluationContext) => Value;
export type Library = Readonly<Record<string, TemplateFunction>>;

/** Checks and converts one argument, and counts its size against the limit on evaluation steps. */
type Parameter<T> = (value: Value) => T;
type Parameters<Args> = { readonly [Index in keyof Args]: Parameter<Args[Index]> };

const CALL_WORK_STEPS = 3;

export function define<Args extends unknown[]>(
  parameters: Parameters<Args>,
  run: (...args: NoInfer<Args>) => Value,
): TemplateFunction {
  return (args) => {
    if (args.length !== parameters.length) fail(`Expected ${countArguments(parameters.length)}, not ${args.length}.`);
    return run(...readArguments(parameters, args));
  };
}

/** `run` gets the arguments after the fixed ones as one array. */
export function variadic<Args extends unknown[], Rest>(
  parameters: Parameters<Args>,
  rest: Parameter<Rest>,
  run: (...args: NoInfer<[...Args, Rest[]]>) => Value,
): TemplateFunction {
  return (args) => {
    if (args.length < parameters.length) fail(`Expected at least ${countArguments(parameters.length)}.`);
    return run(...readArguments(parameters, args), args.slice(parameters.length).map(rest));
  };
}

function readArguments<Args extends unknown[]>(parameters: Parameters<Args>, args: readonly Value[]): Args {
  countWork(CALL_WORK_STEPS);
  return parameters.map((read, index) => read(args[index] as Value)) as Args;
}

function countArguments(count: number): string {
  return count === 1 ? '1 argument' : `${count} arguments`;
}

export function nullable(value: Value): Value {
  return value;
}

export function present(value: Value): Value {
  return value instanceof Null ? fail('An argument must not be null.') : value;
}

export function textArgument(value: Value): string {
  const string = asString(value);
  countWorkOnText(string.length);
  return string;
}

export function bigInteger(value: Value): bigint {
  const number = asNumber(value);
  return number.isWhole ? number.truncated : fail('Expected a whole number.');
}

export function int64(value: Value): bigint {
  const whole = bigInteger(value);
  return BigInt.asIntN(64, whole) === whole ? whole : fail('Expected a whole number that fits in 64 bits.');
}

/** For sizes and offsets, where anything past 2^53 is simply too large. */
export function integer(value: Value): number {
  return Number(int64(value));
}

export function sequence(value: Value): Sequence {
  return value instanceof Sequence ? value : mismatch('a list, set or tuple', value);
}

export function ordered(value: Value): Sequence {
  return value instanceof Sequence && value.type.kind !== 'set' ? value : mismatch('a list or tuple', value);
}

export function mapping(value: Value): Mapping {
  return value instanceof Mapping ? value : mismatch('a map or object', value);
}

export function listParameter(element: Type): Parameter<Sequence> {
  return (value) => {
    const converted = sequence(toCollection(value, listOf(element)));
    countWork(converted.items.length);
    return converted;
  };
}

export const anyList = listParameter(DYNAMIC);
export const textList = listParameter(STRING);

export function anySet(value: Value): Sequence {
  return sequence(toCollection(value, setOf(DYNAMIC)));
}

/** A list of strings without nulls. */
export function texts(value: Value): string[] {
  return textList(value).items.map(textArgument);
}

export function elementType({ type }: Sequence | Mapping): Type {
  return 'element' in type ? type.element : DYNAMIC;
}
