// `npm run check:boot -- [word]`: boots user data on Debian's cloud-init, runs the service's own command on the host,
// and gives the output to the service's own checks. The simulator must reach the same verdict.
import { availableParallelism } from 'node:os';
import pMap from 'p-map';
import { BOOT_AGENTS } from '../../core/host-report/command.ts';
import { parseConsole } from '../../core/host-report/console.ts';
import { expectationsOf } from '../../core/host-report/expectations.ts';
import { bootProblemsOf } from '../../core/host-report/judge.ts';
import { allCases, type Case } from './cases.ts';
import { boot, type Host, installRoot, whyCannotBoot } from './machine.ts';
import { simulateBoot } from './simulated.ts';
import { type Verdict, verdictOf } from './verdict.ts';

const COMMAND = BOOT_AGENTS.linux?.script ?? '';

/** Boots the case's old host too, if it has one. */
async function play<Result extends { output: string }>(
  each: Case,
  start: (host: Host) => Promise<Result>,
): Promise<Result & { verdict: Verdict }> {
  const old = each.old && { ...each.old, ...(await start(each.old)) };
  const result = await start(each);
  return { ...result, verdict: verdictOf({ ...each, ...result }, old) };
}

function mistakeIn(verdict: Verdict, { fails }: Case): string | undefined {
  const isRight = verdict?.check === fails?.check && (!fails || verdict?.message.includes(fails.says));
  const expected = fails ? `the ${fails.check} check should fail it with "${fails.says}"` : 'it should pass';
  return isRight
    ? undefined
    : `${expected}, but ${verdict ? `the ${verdict.check} check says: ${verdict.message}` : 'it passed'}`;
}

/** A console shows no mounts, so only the boot check's verdict is compared. */
function mistakeOnConsole(text: string, { userData, fails }: Case): string | undefined {
  const report = parseConsole(text);
  const isClean = report && bootProblemsOf(report, 'cloud-init', expectationsOf([userData], [])).length === 0;
  if (fails?.check === 'boot') return isClean ? 'it should show a failure' : undefined;
  return isClean ? undefined : 'it should show a clean boot';
}

const obstacle = whyCannotBoot();
if (obstacle) {
  console.error(`This machine cannot run check:boot: ${obstacle}.`);
  process.exit(2);
}
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
const word = process.argv.slice(2).join(' ');
const cases = allCases().filter(({ name }) => name.includes(word));
if (cases.length === 0) {
  console.error(`No case has "${word}" in its name.`);
  process.exit(2);
}
installRoot();

// The simulator takes over this process's clock, so it runs only once the real boots are over.
const concurrency = availableParallelism();
const booted = await pMap(cases, async (each) => ({ each, real: await play(each, (host) => boot(host, COMMAND)) }), {
  concurrency,
});
let failures = 0;
for (const { each, real } of booted) {
  const simulated = each.isRealOnly
    ? undefined
    : await play(each, async (host) => ({ output: await simulateBoot(host, COMMAND) }));
  const mistakes = Object.entries({
    'On cloud-init': mistakeIn(real.verdict, each),
    'On its console': mistakeOnConsole(real.console, each),
    'On the simulator': simulated && mistakeIn(simulated.verdict, each),
  }).filter(([, mistake]) => mistake);
  console.log(`${mistakes.length > 0 ? 'FAIL' : 'ok  '} ${each.name}`);
  for (const [where, mistake] of mistakes) console.log(`     ${where} ${mistake}`);
  if (mistakes.length > 0) {
    failures++;
    console.log(real.output.replace(/^/gm, '     | '));
  }
}
console.log(`${cases.length - failures} of ${cases.length} boots got the right verdict.`);
process.exitCode = failures > 0 ? 1 : 0;
