// Matches tags and name patterns as EC2's filters do, for results that are filtered here and not by AWS.
import type { Tags } from '../../model/fleet.ts';

export function hasTags(actual: Tags, wanted: Tags): boolean {
  return Object.entries(wanted).every(([key, value]) => actual[key] === value);
}

export function describeTags(tags: Tags): string {
  const pairs = Object.entries(tags).map(([key, value]) => `${key}=${value}`);
  return `the tags ${pairs.join(', ')}`;
}

/**
 * Matches as EC2's filters do: `*` is any text and `?` is one character. On a mismatch only the latest `*` takes more
 * text, so the time cannot grow exponentially, as it can with a regular expression.
 */
export function matchesPattern(text: string, pattern: string): boolean {
  let inText = 0;
  let inPattern = 0;
  // The position of the latest `*` in the pattern, and where the text that it has matched ends.
  let star = -1;
  let starTextEnd = 0;
  while (inText < text.length) {
    if (pattern[inPattern] === '*') {
      star = inPattern;
      starTextEnd = inText;
      inPattern++;
    } else if (pattern[inPattern] === '?' || pattern[inPattern] === text[inText]) {
      inText++;
      inPattern++;
    } else if (star >= 0) {
      starTextEnd++;
      inText = starTextEnd;
      inPattern = star + 1;
    } else return false;
  }
  return [...pattern.slice(inPattern)].every((character) => character === '*');
}
