// The checks that read a host's report: its boot, its mounts and its agent's unit.
import { describe } from 'vitest';
import { ago, known, NOW, RESTORED, UNKNOWN } from '../kit/index.ts';
import { saying } from '../kit/table.ts';
import { ABSENT, FAILED, job, launched, PASSED, reported, table } from './support.ts';

const NO_DUTIES = { networkMounts: [], droppedMounts: [], endsWithSignal: false };
const HELD = { is: 'held', failure: undefined };
const fails = (check: string, ...words: string[]) => ({ fault: 'host', failure: { check }, symptom: saying(...words) });
const asksAgainIn = (seconds: number) => ({ is: 'proving', jobs: [{ key: 'report', since: NOW + seconds * 1000 }] });

function reporting(report, { baseline = {}, forward = {}, back = {}, groupFacts = {}, ...more } = {}) {
  const duties = { forward: { ...NO_DUTIES, ...forward }, back: { ...NO_DUTIES, ...back } };
  return launched(200, {
    groupFacts: { bootCheck: true, bootBaseline: { problems: [], mounts: [], ...baseline }, ...groupFacts },
    config: { groups: [{ name: 'web', duties }] },
    observed: job('report', 2, reported(report)),
    ...more,
  });
}

describe('the boot check', () => {
  const script = { errors: [{ module: 'scripts-user', failedScripts: 1 }], log: 'yum: PASSWORD=hunter2hunter2' };
  const fromConsole = (console, seconds = 200) =>
    launched(seconds, {
      groupFacts: { bootCheck: false, bootBaseline: { readsConsole: true, problems: [], mounts: [] } },
      observed: { console },
    });
  table([
    [
      'fails if a script failed, and masks secrets in its output',
      reporting(script),
      { failure: { check: 'boot', output: 'yum: PASSWORD=****' } },
    ],
    ['fails if cloud-init is disabled', reporting({ skipped: 'disabled' }), fails('boot', 'never ran', 'disabled')],
    [
      'passes, with a warning, where the old hosts have the same problem',
      reporting(script, { baseline: { problems: ['scripts-user'] } }),
      { ...HELD, warnings: ['boot-unchecked'] },
    ],
    [
      'fails if the old hosts have a different problem',
      reporting({ skipped: 'disabled' }, { baseline: { problems: ['scripts-user'] } }),
      fails('boot'),
    ],
    [
      'passes if only a final cfn-signal failed',
      reporting({ ...script, signal: 'success' }, { forward: { endsWithSignal: true } }),
      HELD,
    ],
    [
      "judges a host of the old version by that version's user data",
      reporting({ ...script, signal: 'success' }, { forward: { endsWithSignal: true }, ...RESTORED }),
      fails('boot'),
    ],
    [
      'does not pass on a command that gave no report',
      reporting({}, { observed: job('report', 2, PASSED) }),
      { fault: 'ours' },
    ],
    [
      'sends its command again if an earlier release sent the last one',
      reporting({}, { online: true, observed: job('boot', 2, PASSED) }),
      { is: 'proving', did: ['start-job h1 report'] },
    ],
    ['passes on a clean console', fromConsole(known({ errors: [], log: '' })), HELD],
    ['fails on a console that shows an error', fromConsole(known(script)), fails('boot')],
    ['waits for the console to show the end of cloud-init', fromConsole(known(null), 599), { is: 'proving' }],
    [
      'fails if the console has not shown the end by readyTimeout',
      fromConsole(known(null), 600),
      fails('boot', 'console'),
    ],
    ['does not fail because the console could not be read', fromConsole(UNKNOWN, 700), { is: 'proving' }],
  ]);
});

describe('a mount', () => {
  const mounts = (mounted: string[], listed: string[] = []) => ({ mounts: { mounted, listed, automounts: [] } });
  const after = (seconds: number) => ({ state: { is: 'proving', since: ago(seconds), passed: ['boot'] } });
  const ofOldHosts = { baseline: { mounts: ['/data'] }, ...after(60) };
  table([
    ['that is missing is asked about again', reporting(mounts([], ['/data'])), asksAgainIn(15)],
    [
      'that is missing is given three quarters of a minute',
      reporting(mounts([], ['/data']), after(46)),
      asksAgainIn(15),
    ],
    [
      'that is still missing after that wait fails the host',
      reporting(mounts([], ['/data']), after(47)),
      fails('mounts', '/data', 'fstab'),
    ],
    [
      'is not asked about again until the next report is due',
      reporting({}, { ...after(5), online: true, observed: job('report', -10) }),
      { did: [], wake: 10 },
    ],
    ['of the old hosts is required', reporting(mounts([]), ofOldHosts), fails('mounts', '/data', 'old hosts')],
    [
      'of the old hosts is not required if the change drops it',
      reporting(mounts([]), { ...ofOldHosts, forward: { droppedMounts: ['/da*'] } }),
      HELD,
    ],
    [
      'that the change drops is still required on a host of the old version',
      reporting(mounts([]), { ...ofOldHosts, forward: { droppedMounts: ['/data'] }, ...RESTORED }),
      fails('mounts'),
    ],
    [
      'that the change adds is required, whatever else is mounted',
      reporting(mounts(['/data'], ['/data']), { ...after(60), forward: { networkMounts: ['/new'] } }),
      fails('mounts', '/new', 'user data'),
    ],
    [
      'that the change adds may be behind a symbolic link',
      reporting(mounts(['/disk/new']), { ...after(60), forward: { networkMounts: ['/new'] } }),
      HELD,
    ],
    [
      'is required in the warm pool too',
      reporting(mounts([]), { ...ofOldHosts, lifecycle: 'Warmed:Pending:Wait' }),
      fails('mounts'),
    ],
  ]);
});

describe('a host that has not registered', () => {
  const absent = (report, more = {}) => reporting(report, { node: ABSENT, ...more });
  const booted = { state: { is: 'proving', since: ago(30), passed: ['boot', 'mounts'] } };
  table([
    ['is asked about its agent again', absent({}), asksAgainIn(15)],
    [
      'is asked less often once another host has passed',
      absent({}, { groupFacts: { hasProvenHost: true } }),
      asksAgainIn(60),
    ],
    [
      "fails as soon as the ECS agent's systemd unit has failed",
      absent({ hasAgentFailed: true }),
      { ...fails('join', 'did not register', 'unit has failed'), code: 'never-registered' },
    ],
    [
      "does not fail for its agent's unit if that has failed on the old hosts too",
      absent({ hasAgentFailed: true }, { baseline: { problems: ['agent-failed'] } }),
      { is: 'proving' },
    ],
    [
      'does not fail because it could not be asked',
      absent({}, { ...booted, observed: job('report', 2, FAILED) }),
      asksAgainIn(15),
    ],
  ]);
});
