// Works out for the user data lint which files a shell command writes, and what it prints. UNKNOWN_TEXT stands for
// output that is known only on the instance.
import type { Redirection } from 'unbash';
import { UNKNOWN_TEXT } from './boot.ts';
import { baseName, operandsOf, type Variables, wordValue } from './shell-words.ts';

export interface OutputFile {
  path: string;
  replaces: boolean;
}

export function redirectTargets(redirects: readonly Redirection[], variables: Variables): OutputFile[] {
  return redirects.flatMap((redirect) => {
    if (redirect.type !== 'Redirect' || !redirect.target || !/^&?>[>|]?$/.test(redirect.operator)) return [];
    if (redirect.descriptor?.type === 'FileDescriptor' && redirect.descriptor.value !== 1) return [];
    return [{ path: wordValue(redirect.target, variables), replaces: !redirect.operator.endsWith('>>') }];
  });
}

export function teeTargets([name = '', ...args]: string[]): OutputFile[] {
  if (baseName(name) !== 'tee') return [];
  const replaces = !args.some((arg) => /^(?:-[a-z]*a|--append)/.test(arg));
  return operandsOf(args).map((path) => ({ path, replaces }));
}

/** Where a command puts a file that it copies or downloads. */
export function copyDestination(name: string, args: string[]): string | undefined {
  if (name === 'curl' || name === 'wget') {
    const option = name === 'curl' ? /^(?:-[A-Za-z]*o|--output)$/ : /^(?:-[A-Za-z]*O|--output-document)$/;
    return args.find((_, index) => option.test(args[index - 1] ?? ''));
  }
  const copies = ['cp', 'mv', 'ln', 'rsync'].includes(name) || (name === 'install' && !args.includes('-d'));
  const downloads = name === 'aws' && args.some((arg) => ['cp', 'sync', 'get-object'].includes(arg));
  return copies || downloads ? operandsOf(args, /^--(?:region|profile|endpoint-url)$/).at(-1) : undefined;
}

export const expandEscapes = (text: string): string => text.replaceAll('\\n', '\n').replaceAll('\\t', '\t');

function printfOutput([format = '', ...values]: string[]): string {
  const specifier = /%[-\d.]*[a-z]/g;
  const perRound = format.match(specifier)?.length ?? 0;
  // printf repeats its format until the values are spent.
  const rounds = perRound === 0 ? 1 : Math.max(1, Math.ceil(values.length / perRound));
  if (rounds * format.length > 65_536) return UNKNOWN_TEXT;
  let next = 0;
  return expandEscapes(format.repeat(rounds)).replace(specifier, (found) => {
    const value = values[next++] ?? '';
    return found.endsWith('b') ? expandEscapes(value) : value;
  });
}

export function outputOf(name: string, args: string[]): string {
  if (name === 'printf') return printfOutput(args.filter((arg) => arg !== '--'));
  if (['', ':', 'true', 'tee'].includes(name)) return '';
  if (name !== 'echo') return UNKNOWN_TEXT;
  // Whether echo reads escapes depends on the shell, so assume that it does.
  return expandEscapes(args.filter((arg) => !/^-[neE]+$/.test(arg)).join(' '));
}
