import { NotModelled } from '../service.ts';

export type OneOrMore<T> = T | readonly T[];

export function listOf<T>(value: OneOrMore<T>): readonly T[] {
  return Array.isArray(value) ? value : [value as T];
}

export function withoutVariables(text: string): string {
  if (text.includes('${')) throw new NotModelled(`The simulator does not model policy variables: ${text}`);
  return text;
}

/** `*` stands for any run of characters, and `?` for one. */
export function matchesPattern(pattern: string, text: string): boolean {
  if (withoutVariables(pattern) === text) return true;
  let [inPattern, inText] = [0, 0];
  let [lastStar, starEnd] = [-1, 0];
  while (inText < text.length) {
    const wanted = pattern[inPattern];
    if (wanted === '*') {
      if (inPattern === pattern.length - 1) return true;
      lastStar = inPattern++;
      starEnd = inText;
    } else if (wanted === '?' || wanted === text[inText]) {
      inPattern++;
      inText++;
    } else if (lastStar >= 0) {
      inPattern = lastStar + 1;
      inText = ++starEnd;
    } else {
      return false;
    }
  }
  while (pattern[inPattern] === '*') inPattern++;
  return inPattern === pattern.length;
}

/** An ARN's six parts are matched one by one, so a wildcard spans colons only in the last. */
export function matchesArn(pattern: string, arn: string): boolean {
  if (pattern === '*') return true;
  const wanted = partsOf(withoutVariables(pattern));
  const given = partsOf(arn);
  // IAM completes a short ARN with wildcards.
  return given.length === 6 && wanted.every((part, index) => matchesPattern(part, given[index] ?? ''));
}

function partsOf(arn: string): string[] {
  const parts = arn.split(':');
  return parts.length > 6 ? [...parts.slice(0, 5), parts.slice(5).join(':')] : parts;
}
