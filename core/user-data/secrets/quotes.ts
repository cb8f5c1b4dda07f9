// Keeps secrets out of messages that quote user data. A message such as "Unresolved tag: !hunter2" does not look as if
// it held a password, so the secret has to be known by its place in the user data.
import { findSecrets, MASK } from './index.ts';

interface Report {
  rule: string;
  line: number;
  message: string;
}

const WITHHELD = 'The details are left out, because they would quote a password or key on this line.';

/**
 * What `check` reports about `text`, without any word that comes from a secret. The check runs again on a copy whose
 * secrets are scrambled, and the words of a message that differ between the two runs are masked.
 */
export function withoutQuotedSecrets<Found extends Report>(text: string, check: (text: string) => Found[]): Found[] {
  const reports = check(text);
  const scrambled = reports.length > 0 ? scrambleSecrets(text) : text;
  if (scrambled === text) return reports;
  const scrambledReports = check(scrambled);
  return reports.map((report) => {
    const counterparts = scrambledReports.filter(({ rule, line }) => rule === report.rule && line === report.line);
    if (counterparts.length === 0) return { ...report, message: WITHHELD };
    const safeWords = new Set(counterparts.flatMap(({ message }) => message.split(/\s+/)));
    return { ...report, message: report.message.replace(/\S+/g, (word) => (safeWords.has(word) ? word : MASK)) };
  });
}

/** Changes every letter and digit of each secret. Punctuation stays, so that the copy has the same syntax errors. */
function scrambleSecrets(text: string): string {
  let scrambled = '';
  for (const { start, end } of findSecrets(text)) {
    const secret = text.slice(start, end).replace(/[\p{L}\p{N}]/gu, otherCharacter);
    scrambled += text.slice(scrambled.length, start) + secret;
  }
  return scrambled + text.slice(scrambled.length);
}

function otherCharacter(character: string): string {
  const [usual, spare] = /\d/.test(character) ? ['8', '9'] : ['q', 'w'];
  return (character === usual ? spare : usual).repeat(character.length);
}
