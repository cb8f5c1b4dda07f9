// Recognises common shell commands and loops, for the lint that follows a script without running it.
import type { Variables } from './shell-words.ts';

/** Commands whose output is their input, unchanged. */
export const PASSES_INPUT = /^(?:cat|tee|sponge)$/;

/**
 * Whether the command is run for its effect and not as a test, so that what follows its `&&` counts as certain to run.
 */
export function isPlainAction(code: string): boolean {
  return /^(?:sudo +)?(?:mkdir|cd|touch|chmod|chown|echo|sleep|(?:yum|dnf|apt-get) .*install|systemctl +(?:daemon-reload|enable|stop))\b[^|]*$/.test(
    code.slice(0, 500),
  );
}

/**
 * Whether the loop repeats until something succeeds. `while pgrep agent` ends at once if there is no agent, and `until
 * pgrep agent` never does.
 */
export function waitsForSuccess(loop: string): boolean {
  return /^(?:until +(?!!)|while +(?:!|true|:|sleep|\[|test|\(\(|(?:IFS=\S* )?read))/.test(loop);
}

/** Whether the loop has a counter, a clock or an input that ends it. */
export function countsTries(loop: string): boolean {
  return /-(?:lt|le|gt|ge|eq) +["$\d]|\(\(|\bSECONDS\b|\b(?:expr|let) |^while +(?:IFS=\S* )?read/.test(loop);
}

/** Drops the variables to which a command may give a value that is known only on the instance. */
export function forget(name: string, args: string[], variables: Variables): void {
  if (['read', 'unset', 'mapfile', 'getopts'].includes(name)) for (const arg of args) variables.delete(arg);
  // `\0` stands for text that is known only on the instance, as in `export $(cat settings)`.
  const imports =
    ['source', '.', 'eval'].includes(name) || (name === 'export' && args.some((arg) => arg.startsWith('\0')));
  // Imported code may set any variable. Those that hold a path are kept, since a settings file seldom changes them.
  if (imports) for (const [key, value] of variables) if (!value.startsWith('/')) variables.delete(key);
}
