// The result of a PowerShell script on Windows. Unlike a shell script, it exits with 0 unless it says `exit` or `throw`
// itself.
import { launchStatusOf } from '../ec2/launch-agent.ts';
import { commandFault, type Machine } from '../ec2/machines.ts';
import { failureOf, type Interpreter, type Result, SUCCESS } from './shell.ts';

/**
 * Matches a call of `EC2Launch status`, where the program is named by its path or by a variable that holds the path.
 */
const STATUS = /(?:EC2Launch(?:\.exe)?["']?|& *\$\w+) +status\b([^\n;|}]*)/i;
const EXIT = /\b(?:exit +(?!0\b)(?:(\d+)|[$(])|throw\b)/i;
const LOGS = /\b(agent|UserdataExecution)\.log\b/gi;
const NOT_FOUND =
  "The term 'EC2Launch.exe' is not recognized as the name of a cmdlet, function, script file, or operable program.\n";

export const powerShell: Interpreter = {
  killed: -1,
  waitsForBoot: (script, machine) =>
    launchStatusOf(machine)?.code === 2 && / (-b|--block)\b/.test(STATUS.exec(script)?.[1] ?? ''),
  run(script, machine) {
    const fault = commandFault(machine, script);
    if (fault) return withScriptExitCode(failureOf(fault), script.slice(script.indexOf(fault.command ?? '')));
    const call = /EC2Launch/i.test(script) ? STATUS.exec(script) : null;
    if (!call) return { ...SUCCESS, stdout: logsIn(script, machine) };
    if (/^exit 0$/m.test(script) && script.includes('Write-Output'))
      return { ...SUCCESS, stdout: factsFor(script, machine) };
    const [before, after] = [script.slice(0, call.index), script.slice(call.index)];
    const status = launchStatusOf(machine);
    if (status) {
      const stdout = `${status.text}\n${logsIn(after, machine)}`;
      return status.code === 0
        ? { ...SUCCESS, stdout }
        : withScriptExitCode({ exitCode: status.code, stdout, stderr: '' }, after);
    }
    const guard = /\b(?:Test-Path|Get-Command)\b[^}]*\bexit +(\d+)/i.exec(before);
    if (guard) return { ...SUCCESS, exitCode: Number(guard[1]) };
    if (/\$ErrorActionPreference *= *["']Stop/i.test(before)) return { exitCode: 1, stdout: '', stderr: NOT_FOUND };
    // A program that is not found sets no $LASTEXITCODE, and `exit $null` is 0.
    return withScriptExitCode(
      { exitCode: 0, stdout: '', stderr: NOT_FOUND },
      after.replace(/if *\(\$LASTEXITCODE\) *\{[^}]*\}/gi, ''),
    );
  },
};

/**
 * The output of a script that prints the launch agent's status and log under headings, and that does not fail if the
 * boot did.
 */
function factsFor(script: string, machine: Machine): string {
  const status = launchStatusOf(machine);
  const printedBy = (line: string): string => {
    const heading = /^Write-Output '(.*)'$/.exec(line)?.[1];
    if (heading) return `${heading}\r\n`;
    if (STATUS.test(line)) return status ? `${status.code}\r\n` : '';
    return status?.code ? logsIn(line, machine) : '';
  };
  return script.split('\n').map(printedBy).join('');
}

/** A failed command's code reaches SSM through the first `exit` or `throw` in the rest of the script. */
function withScriptExitCode(failure: Result, rest: string): Result {
  const exit = EXIT.exec(rest);
  if (!exit) return { ...failure, exitCode: 0 };
  return { ...failure, exitCode: /^throw/i.test(exit[0]) ? 1 : Number(exit[1] ?? failure.exitCode) };
}

/** Each agent has its own log of what user data printed. */
function logsIn(script: string, machine: Machine): string {
  const own = machine.launchAgent === 'v1' ? 'userdataexecution' : 'agent';
  const named = script.match(LOGS) ?? [];
  return named.some((name) => name.toLowerCase().startsWith(own))
    ? machine.result.log.map((line) => `${line}\n`).join('')
    : '';
}
