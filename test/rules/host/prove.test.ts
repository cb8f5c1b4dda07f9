// The checks of a new host. `readyTimeout` is 600 seconds, and a read may stay unknown for 600 more.
import { describe, expect } from 'vitest';
import { ago, known, NOW, RESTORED, UNKNOWN } from '../kit/index.ts';
import { saying } from '../kit/table.ts';
import {
  ABSENT,
  checksBefore,
  FAILED,
  fleetStep,
  type Given,
  job,
  launched,
  NO_CLUSTER,
  RUNNING,
  reported,
  TARGET_GROUP,
  table,
} from './support.ts';

const WAITS = { is: 'proving', failure: undefined };
const HELD = { is: 'held', failure: undefined };
const blamed = (code: string, ...words: string[]) => ({ is: 'failed', code, fault: 'host', symptom: saying(...words) });
const NOT_ITS_FAULT = { is: 'failed', code: 'service-error', fault: 'ours' };
const WARM = { lifecycle: 'Warmed:Pending:Wait', node: ABSENT };

describe('a host that has passed every check', () => {
  table([
    [
      'is held, and not admitted',
      launched(90),
      { state: { is: 'held', since: NOW }, times: { launched: ago(90), proven: NOW }, did: [] },
    ],
    ['records how long the checks took', launched(90), { milestones: ['reached proven 90'] }],
    [
      'counts as serving if it had already entered service',
      launched(90, { lifecycle: 'InService' }),
      { is: 'serving' },
    ],
    ['is held even if that is first seen after readyTimeout', launched(5000), HELD],
  ]);
});

describe('the boot check', () => {
  const booting = (seconds: number, more: Given = {}) =>
    launched(seconds, { groupFacts: { bootCheck: true }, ...more });
  const undecided = { groupFacts: { bootCheck: undefined }, online: true };
  const windows = { config: { platform: 'windows' } } as const;
  const cutOff = { status: 'cut-off', why: 'The host rebooted.', ours: false } as const;
  const denied = { setback: { why: 'AccessDenied', at: ago(1), ours: true } };
  table([
    [
      'waits until the old hosts have reported',
      launched(700, undecided),
      { ...WAITS, did: [], waitingFor: saying('cloud-init') },
    ],
    [
      'asks cloud-init once the SSM agent is online',
      booting(60, { online: true }),
      {
        ...WAITS,
        did: ['start-job h1 report'],
        actions: [{ work: { run: saying('cloud-init status --wait') } }],
        waitingFor: 'cloud-init to end',
      },
    ],
    [
      'asks EC2Launch on Windows',
      booting(60, { online: true, ...windows }),
      {
        actions: [
          {
            work: {
              name: 'EC2Launch',
              run: saying('EC2Launch.exe', 'status -b', 'agent.log'),
            },
          },
        ],
      },
    ],
    [
      'gives its command a timeout beyond readyTimeout, so that a hung boot is reported as one',
      booting(60, { online: true }),
      { actions: [{ work: { timeout: 660 } }] },
    ],
    [
      'sends nothing while the SSM agent is offline',
      booting(60, { online: false }),
      { ...WAITS, did: [], waitingFor: 'its boot', milestones: ['expect online 60'] },
    ],
    ['passes on a clean report', booting(90, { observed: job('report', 30, reported()) }), HELD],
    [
      'fails at once when its command fails, although the host has registered',
      booting(90, { observed: job('report', 30, FAILED) }),
      {
        ...blamed('boot-failed', 'did not boot cleanly', 'cloud-init', 'failed'),
        failure: { output: FAILED.output, at: NOW },
        wake: 1,
      },
    ],
    [
      'sends its command again after a reboot has cut it off',
      booting(90, { observed: job('report', 30, cutOff) }),
      { ...WAITS, jobs: [{ askedAt: undefined }] },
    ],
    [
      'may run until readyTimeout',
      booting(599, { observed: job('report', 500, RUNNING) }),
      { ...WAITS, milestones: ['expect proven 599'] },
    ],
    [
      'reports a hung boot at readyTimeout',
      booting(600, { observed: job('report', 500, RUNNING) }),
      blamed('boot-failed', 'hung', 'within 10m'),
    ],
    [
      'reports no hang if its command was sent under half a minute ago',
      booting(700, { observed: job('report', 29, RUNNING) }),
      WAITS,
    ],
    [
      'reports a hang past readyTimeout once its command has run for half a minute',
      booting(700, { observed: job('report', 30, RUNNING) }),
      blamed('boot-failed', 'hung'),
    ],
    [
      "reports no hang if the command's result could not be read",
      booting(700, { observed: job('report', 500, 'unknown') }),
      WAITS,
    ],
    [
      'reports no hang if the command may never have been sent',
      booting(700, { online: true, observed: job('report', 40, { status: 'missing' }) }),
      WAITS,
    ],
    [
      'reports no hang if the command was never seen to start',
      booting(700, {
        observed: {
          jobs: [...job('report', 40, 'unknown', { ref: undefined }).jobs, ...job('other', 9, RUNNING).jobs],
        },
      }),
      WAITS,
    ],
    [
      'does not blame the host for a result that stays unreadable',
      booting(1400, { observed: job('report', 1260, 'unknown') }),
      { ...NOT_ITS_FAULT, symptom: saying('could not be checked') },
    ],
    ['gives the SSM agent until readyTimeout to come online', booting(599, { online: false }), WAITS],
    [
      'fails if the SSM agent is offline at readyTimeout',
      booting(600, { online: false }),
      blamed('boot-failed', 'did not come online in SSM within 10m'),
    ],
    [
      'reports never-registered if the host reached neither SSM nor the cluster',
      booting(600, { online: false, node: ABSENT }),
      blamed('never-registered', 'neither SSM nor the cluster main'),
    ],
    ['does not take an SSM agent of unknown state for offline', booting(700, { node: 'unknown' }), WAITS],
    [
      'does not fail a host whose SSM agent is offline during a reboot',
      booting(620, { online: false, observed: job('report', 100, undefined, { setback: { ...cutOff, at: ago(9) } }) }),
      WAITS,
    ],
    [
      'does not blame the host when our own call is denied',
      booting(700, { online: true, observed: job('report', 660, undefined, denied) }),
      { ...NOT_ITS_FAULT, failure: { output: 'AccessDenied' } },
    ],
    [
      'is skipped in a rollback if our own call is denied',
      booting(700, { ...RESTORED, online: true, observed: job('report', 660, undefined, denied) }),
      HELD,
    ],
    [
      'still fails a host in a rollback if its command fails',
      booting(90, { ...RESTORED, observed: job('report', 30, FAILED) }),
      blamed('boot-failed'),
    ],
    [
      'is remembered once it has passed',
      booting(90, { node: ABSENT, observed: job('report', 30, reported()) }),
      { state: { is: 'proving', passed: ['boot', 'mounts'], since: NOW } },
    ],
    [
      'is not repeated once it has passed',
      booting(90, { online: true, state: { is: 'proving', since: ago(5), passed: ['boot', 'mounts'] } }),
      { ...HELD, did: [] },
    ],
  ]);
});

describe('joining the cluster', () => {
  const problem = {
    code: 'never-registered',
    symptom: 'is REGISTRATION_FAILED',
    output: 'Create Network Interface',
  } as const;
  const refused = { standing: 'refused', problem } as const;
  const unread = (seconds: number, more: Given = {}) =>
    launched(seconds, { node: 'unknown', state: { is: 'proving', since: ago(seconds), passed: ['boot'] }, ...more });
  table([
    ['may take until readyTimeout', launched(599, { node: ABSENT }), { ...WAITS, waitingFor: 'the cluster main' }],
    [
      'has failed at readyTimeout',
      launched(600, { node: ABSENT }),
      blamed('never-registered', 'did not register within 10m'),
    ],
    ['needs a connected agent', launched(599, { node: { disconnected: true } }), WAITS],
    [
      'has failed if the agent is disconnected at readyTimeout',
      launched(600, { node: { disconnected: true } }),
      blamed('agent-disconnected', 'agent', 'within 10m'),
    ],
    [
      "fails at once when it is refused, with ECS's reason",
      launched(40, { node: refused }),
      { ...blamed('never-registered'), failure: problem },
    ],
    [
      'does not wait for the boot to say so',
      launched(40, { node: refused, groupFacts: { bootCheck: true } }),
      blamed('never-registered'),
    ],
    ['neither passes nor fails while ECS cannot be read', unread(1199), { ...WAITS, waitingFor: 'the cluster main' }],
    [
      'gives up on a read that stays unknown, and blames no host',
      unread(1200),
      {
        ...NOT_ITS_FAULT,
        symptom: saying('the cluster main stayed unknown'),
        failure: { output: 'AWS did not answer.' },
      },
    ],
    [
      'is never skipped for a host of the new version',
      unread(100, { groupFacts: { goesBackWithoutReads: true, goingBack: true } }),
      WAITS,
    ],
    ['is waited for in a rollback while the failing read may recover', unread(100, RESTORED), WAITS],
    [
      'is skipped in a rollback once the read has failed for ten minutes',
      unread(100, { ...RESTORED, groupFacts: { goesBackWithoutReads: true } }),
      HELD,
    ],
    [
      'is not skipped for a host that is known not to have registered',
      launched(100, { ...RESTORED, node: ABSENT, groupFacts: { goesBackWithoutReads: true } }),
      WAITS,
    ],
  ]);
});

describe('a launch into the warm pool', () => {
  const clean = { groupFacts: { bootCheck: true }, observed: job('report', 30, reported()) };
  table([
    [
      'needs only a clean boot, and does not count towards the measured time of the checks',
      launched(90, { ...WARM, ...clean, target: 'none', config: { steps: [fleetStep('smoke')] } }),
      { ...HELD, did: [], milestones: [] },
    ],
    [
      'fails if its boot fails',
      launched(90, { ...WARM, ...clean, observed: job('report', 30, FAILED) }),
      blamed('boot-failed'),
    ],
    [
      'is not failed by the cluster',
      launched(90, { ...WARM, ...clean, node: { ...ABSENT, standing: 'refused' } }),
      HELD,
    ],
    [
      'needs its status checks where no boot is checked',
      launched(90, WARM),
      { ...WAITS, waitingFor: 'its EC2 status checks' },
    ],
  ]);
});

describe('EC2 status checks', () => {
  const plain = (seconds: number, passes: boolean, more: Given = {}) =>
    launched(seconds, { ...NO_CLUSTER, ...more, observed: { passesStatusChecks: known(passes), ...more.observed } });
  const withSteps = (...steps) => ({ config: { cluster: undefined, steps } });
  const ASKED = { waitingFor: 'its EC2 status checks' };
  table([
    ['prove a host that has no other proof', plain(200, true), HELD],
    ['may take until readyTimeout', plain(599, false), { ...WAITS, ...ASKED }],
    ['have failed at readyTimeout', plain(600, false), blamed('boot-failed', 'status checks within 10m')],
    [
      'blame no host if they stay unknown',
      plain(1200, true, {
        state: { is: 'proving', since: ago(1200), passed: checksBefore('status') },
        observed: { passesStatusChecks: UNKNOWN },
      }),
      NOT_ITS_FAULT,
    ],
    [
      'neither pass nor fail while they are unknown',
      plain(700, true, { observed: { passesStatusChecks: UNKNOWN } }),
      WAITS,
    ],
    [
      'are not waited for after a clean boot',
      plain(90, false, { groupFacts: { bootCheck: true }, observed: job('report', 9, reported()) }),
      HELD,
    ],
    ['are not waited for behind a target group', plain(90, false, { target: 'healthy' }), HELD],
    [
      'are not waited for if a launch step runs a command on the host',
      plain(90, false, withSteps(fleetStep('smoke'), fleetStep('bye', { when: 'terminate' }))),
      { waitingFor: 'step smoke' },
    ],
    [
      'are waited for if the only launch step calls a function',
      plain(90, false, withSteps(fleetStep('tell', { invoke: 'f' }))),
      ASKED,
    ],
    [
      'are waited for if the only step runs at termination',
      plain(90, false, withSteps(fleetStep('bye', { when: 'terminate' }))),
      ASKED,
    ],
  ]);
});

describe('the target group check', () => {
  const targeted = (seconds: number, target: string, more: Given = {}) =>
    launched(seconds + 300, { target, times: { targeted: ago(seconds) }, ...more });
  const mismatch = { state: 'unhealthy', reason: 'Target.ResponseCodeMismatch', description: 'Got 502' };
  const two = (second) => ({
    observed: {
      targets: known<never>([
        [TARGET_GROUP, { state: 'healthy' }],
        ['tg/admin/2', second],
      ] as never),
    },
  });
  table([
    [
      'registers a held host, and records when',
      launched(90, { target: 'none' }),
      {
        ...WAITS,
        actions: [{ type: 'register-targets', targetGroup: TARGET_GROUP, hosts: ['h1'] }],
        times: { targeted: NOW },
        waitingFor: saying('load balancer'),
      },
    ],
    [
      'registers the host only once it has reached the hook',
      launched(90, { target: 'none', lifecycle: 'Pending' }),
      { ...WAITS, did: [] },
    ],
    [
      'registers the host only after it has joined the cluster',
      launched(90, { target: 'none', node: ABSENT }),
      { did: [], times: expect.not.objectContaining({ targeted: NOW }) },
    ],
    [
      'registers the host only after its launch steps',
      launched(90, { target: 'none', config: { steps: [fleetStep('smoke')] } }),
      { did: [] },
    ],
    ['registers the host only once', targeted(20, 'initial'), { ...WAITS, did: [], times: { targeted: ago(20) } }],
    ['passes a healthy host', targeted(20, 'healthy'), HELD],
    [
      'waits until the host is healthy in every target group',
      targeted(20, 'healthy', two(undefined)),
      { ...WAITS, actions: [{ targetGroup: 'tg/admin/2' }] },
    ],
    [
      'passes a host in a zone that the load balancer does not use',
      targeted(20, 'healthy', two({ state: 'unused', reason: 'Target.NotInUse' })),
      HELD,
    ],
    ['counts readyTimeout from when the host was registered', targeted(599, 'unhealthy'), WAITS],
    [
      "fails an unhealthy host at readyTimeout, and quotes the load balancer's reason",
      targeted(600, 'unhealthy', two(mismatch)),
      blamed('target-unhealthy', 'unhealthy in target group admin (Target.ResponseCodeMismatch: Got 502) after 10m'),
    ],
    [
      'does not blame a host that we could not register',
      targeted(600, 'none'),
      { is: 'failed', fault: 'ours', symptom: 'was still not registered in target group shop after 10m' },
    ],
    [
      'does not blame the host if target health stays unknown',
      targeted(1200, 'unknown', {
        state: { is: 'proving', since: ago(1200), passed: checksBefore('targets') },
      }),
      NOT_ITS_FAULT,
    ],
    [
      'neither passes nor fails while target health is unknown',
      targeted(700, 'unknown'),
      { ...WAITS, did: [], waitingFor: saying('load balancer') },
    ],
  ]);
});
