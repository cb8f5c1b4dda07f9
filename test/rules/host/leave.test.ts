// How a host is released: a terminating host through the termination hook, and a rejected one through the launch hook.
import { describe } from 'vitest';
import { ago, drainingFor, failed, failedInService, failure, known, NOW, task, terminating } from '../kit/index.ts';
import { lacking, saying } from '../kit/table.ts';
import {
  ABSENT,
  FAILED,
  fleetStep,
  type Given,
  job,
  PASSED,
  RUNNING,
  standalone,
  TARGET_GROUP,
  table,
} from './support.ts';

const STAYS = { is: 'draining', did: [] };
const KEY = 'terminate:bye';

describe('a terminating host', () => {
  const early = { state: drainingFor('victim', 300) };
  table([
    [
      'is released from the termination hook once it is empty',
      terminating(),
      { state: { is: 'released', hook: 'terminate', since: NOW }, did: ['release h1'] },
    ],
    [
      'is not released before it reaches the hook',
      terminating({ ...early, lifecycle: 'Terminating' }),
      { ...STAYS, wake: 32 },
    ],
    [
      'has its drainTimeout from when the hook holds it',
      terminating({ ...early, tasks: [task()] }),
      { state: { since: NOW, passed: [] }, times: { draining: NOW } },
    ],
    ['is left to Auto Scaling where there is no gate', terminating({ groupFacts: { gated: false } }), STAYS],
    [
      'is released once other old hosts have been asked for a boot report',
      terminating({ groupFacts: { bootCheck: undefined, hasAskedOldHosts: true } }),
      { is: 'released' },
    ],
    ['stays while it may be asked about its boot', terminating({ groupFacts: { bootCheck: undefined } }), STAYS],
    [
      'that we evicted is terminated again at each poll until Auto Scaling shows that',
      failedInService({ state: drainingFor('evicted') }),
      { is: 'draining', did: ['evict h1'], wake: 2 },
    ],
  ]);
});

describe('terminate steps', () => {
  const steps = [fleetStep('smoke'), fleetStep('bye', { when: 'terminate' })];
  const parting = (more: Given = {}) => terminating({ online: true, config: { steps }, ...more });
  const failing = { observed: job(KEY, 9, FAILED) };
  const WARNS = { is: 'released', cause: undefined, warnings: ['step-failed'] };
  const KEPT = { is: 'draining', did: [], cause: undefined };
  const STOP_REQUESTED = { groupFacts: { isStopRequested: true } };
  const OFFLINE = { online: false, observed: job(KEY, 300) };
  /** Its step first failed `seconds` ago, and was due again `dueFor` seconds ago. */
  const kept = (seconds: number, dueFor: number, more: Given = {}, failures = 2) => {
    const state = { since: ago(seconds), failures, retryAt: ago(dueFor), failure: failure({ symptom: 'it failed' }) };
    return parting({ state: { ...drainingFor('victim'), passed: [], kept: state }, ...more });
  };
  const two = { config: { steps: [...steps, fleetStep('last', { when: 'terminate' })] } };
  table([
    ['wait for the drain', parting({ tasks: [task()] }), STAYS],
    [
      'run on the empty host, and hold it',
      parting(),
      { is: 'draining', did: [`start-job h1 ${KEY}`], waitingFor: 'step bye' },
    ],
    [
      'let it go when they have passed',
      parting({ observed: job(KEY, 9, PASSED) }),
      { did: ['release h1'], cause: undefined, warnings: [] },
    ],
    [
      'are followed while their own task is on the host',
      parting({ tasks: [standalone({ kind: 'step' })], observed: job(KEY, 9, RUNNING) }),
      { ...STAYS, jobs: [{ key: KEY }] },
    ],
    [
      'are not started early because a batch step is running on the host',
      parting({ tasks: [task()], observed: job('batch:quorum', 9, RUNNING) }),
      STAYS,
    ],
    [
      'do not release the host if a task was placed on it meanwhile',
      parting({ tasks: [task()], observed: job(KEY, 9, PASSED) }),
      { ...STAYS, state: { passed: [KEY] }, waitingFor: 'tasks of api to move' },
    ],
    ['do not run twice', parting({ state: { ...drainingFor('victim'), passed: [KEY] } }), { did: ['release h1'] }],
    ['do not run on a host that never served', parting({ times: { served: undefined } }), { did: ['release h1'] }],
    [
      'keep the host when one fails, and skip no later step',
      parting({ ...failing, ...two }),
      {
        ...KEPT,
        warnings: ['step-failed'],
        wake: 15,
        state: { passed: [], kept: { since: NOW, failures: 1, retryAt: ago(-15) } },
      },
    ],
    ['keep the host when one fails in a rollback too', parting({ ...failing, groupFacts: { goingBack: true } }), KEPT],
    ['wait before they try again', kept(60, -1), { ...KEPT, wake: 1, warnings: [], waitingFor: saying('tried again') }],
    [
      'are started again when their retry is due',
      kept(60, 0),
      { did: [`start-job h1 ${KEY}`], state: { kept: { failures: 2 } } },
    ],
    [
      'wait twice as long after each failure, and warn once',
      kept(60, 9, failing),
      { ...KEPT, warnings: [], state: { kept: { since: ago(60), failures: 3, retryAt: ago(-60) } } },
    ],
    ['wait at most five minutes between tries', kept(60, 9, failing, 9), { wake: 300 }],
    [
      'release the host once a retry passes',
      kept(60, 9, { observed: job(KEY, 9, PASSED) }),
      { did: ['release h1'], warnings: [] },
    ],
    [
      'no longer count as failing once a retry passes, even if tasks still hold the host',
      kept(60, 9, { observed: job(KEY, 9, PASSED), tasks: [task()] }),
      { state: lacking('kept') },
    ],
    ['that keep failing do not roll the refresh back before 47 hours', kept(47 * 3600 - 1, -1), KEPT],
    [
      'that fail for 47 hours roll the refresh back without blame, and still keep the host',
      kept(47 * 3600, -1),
      {
        is: 'draining',
        cause: 'step-failed',
        verdict: { blamesImage: false, cause: { message: saying('h1', 'it failed') } },
      },
    ],
    [
      'that fail for 47 hours add no second cause during a rollback',
      kept(47 * 3600, -1, { groupFacts: { goingBack: true } }),
      KEPT,
    ],
    ['that keep failing delay a requested cancel or rollback for three minutes', kept(179, -1, STOP_REQUESTED), KEPT],
    [
      'that keep failing are given up three minutes after a requested cancel or rollback',
      kept(180, -1, STOP_REQUESTED),
      WARNS,
    ],
    [
      'are all skipped once one is given up for a requested cancel or rollback',
      kept(180, -1, { ...STOP_REQUESTED, ...two, tasks: [task()], observed: job(KEY, 9, RUNNING) }),
      { state: { passed: [KEY, 'terminate:last'] } },
    ],
    ['are given up when the kept host becomes unhealthy', kept(60, -1, { instance: { healthy: false } }), WARNS],
    [
      'that cannot reach the host release it, and roll the refresh back',
      parting(OFFLINE),
      { did: ['release h1'], cause: 'step-failed' },
    ],
    [
      'that cannot reach the host only warn if the refresh is already rolling back',
      parting({ ...OFFLINE, groupFacts: { goingBack: true } }),
      WARNS,
    ],
    [
      'that cannot reach the host only warn after a requested cancel or rollback',
      parting({ ...OFFLINE, ...STOP_REQUESTED }),
      WARNS,
    ],
    ['only warn on a host that has failed', parting({ ...failing, failure: failure() }), WARNS],
    [
      'only warn on a host that Auto Scaling calls unhealthy',
      parting({ ...failing, instance: { healthy: false } }),
      WARNS,
    ],
    [
      'keep a host whose ECS agent is disconnected, since a command does not need it',
      parting({ ...failing, node: { standing: 'closed', disconnected: true } }),
      { is: 'draining', did: [] },
    ],
    ['keep a host that has left the cluster', parting({ ...failing, node: ABSENT }), { is: 'draining', did: [] }],
  ]);
});

describe('a rejected host', () => {
  const rejected = (more: Given = {}, seconds = 10) => failed({ state: drainingFor('rejected', seconds), ...more });
  const targeted = (target: string, more: Given = {}, seconds = 10) =>
    rejected({ target, times: { targeted: ago(500) }, ...more }, seconds);
  const unregistered = (seconds: number, more: Given = {}) =>
    rejected({ node: ABSENT, times: { launched: ago(seconds) }, groupFacts: { tasksAreMoving: true }, ...more });
  const GOES = { state: { is: 'released', hook: 'launch' } };
  const LEAVES_TARGETS = { is: 'draining', actions: [{ type: 'deregister-targets', targetGroup: TARGET_GROUP }] };
  const goesBackWithoutReads = { groupFacts: { goesBackWithoutReads: true } };
  const blank = {
    node: 'unknown',
    tasks: 'unknown',
    state: { ...drainingFor('rejected', 600), idleSince: ago(600) },
  } as const;
  table([
    [
      'leaves the cluster before it is abandoned',
      rejected(),
      { ...GOES, actions: [{ type: 'remove', force: false }, { type: 'abandon' }] },
    ],
    ['is drained first', rejected({ tasks: [task()] }), { ...STAYS, waitingFor: 'tasks of api to move' }],
    ['is only abandoned if it never registered', rejected({ node: ABSENT }), { did: ['abandon h1'] }],
    ['is not abandoned before the hook holds it', rejected({ lifecycle: 'Pending' }), { ...STAYS, wake: 5 }],
    [
      'is abandoned after ten minutes of failed reads, if it was never seen with tasks',
      rejected(blank),
      { ...GOES, did: ['abandon h1'] },
    ],
    ['leaves its target groups while it drains', targeted('healthy', { tasks: [task()] }), LEAVES_TARGETS],
    ['is held until it has left its target groups', targeted('unhealthy'), LEAVES_TARGETS],
    ['stays while its connections drain', targeted('draining'), { ...STAYS, waitingFor: 'its connections to drain' }],
    ['is held while connections drain from an unhealthy target', targeted('unhealthy.draining'), STAYS],
    [
      'is held while it is still draining in one of two target groups',
      targeted('none', {
        observed: {
          targets: known([
            [TARGET_GROUP, undefined],
            ['tg/admin/2', { state: 'draining' }],
          ]),
        },
      }),
      STAYS,
    ],
    ['is abandoned once it has left its target groups', targeted('none'), GOES],
    ['is held while its target health is unknown', targeted('unknown', {}, 5000), LEAVES_TARGETS],
    [
      'waits for the default deregistration delay in a rollback if target health cannot be read at all',
      targeted('unknown', goesBackWithoutReads, 299),
      LEAVES_TARGETS,
    ],
    [
      'is abandoned after that delay in a rollback if target health cannot be read at all',
      targeted('unknown', goesBackWithoutReads, 300),
      GOES,
    ],
    [
      'does not wait for target groups that it never joined',
      rejected({ target: 'unknown' }),
      { ...GOES, did: ['remove h1', 'abandon h1'] },
    ],
    [
      'stays while it may still register and be given a task that is moving',
      unregistered(599),
      { ...STAYS, waitingFor: "other hosts' tasks to find a place" },
    ],
    [
      'is held while it is still registering and tasks are moving',
      unregistered(100, { node: { ...ABSENT, standing: 'joining' } }),
      STAYS,
    ],
    ['that has not registered is not held past readyTimeout', unregistered(600), GOES],
    ['that has not registered is not held if no task is moving', unregistered(100, { groupFacts: {} }), GOES],
    ['is not held for moving tasks once it is DRAINING', unregistered(100, { node: { standing: 'closed' } }), GOES],
  ]);
});

describe('a released host', () => {
  const released = (hook: 'launch' | 'terminate', answered?: number, more: Given = {}) =>
    terminating({ state: { is: 'released', hook, since: ago(100), answeredAt: answered && ago(answered) }, ...more });
  const removed = (force: boolean) => ({ actions: [{ type: 'remove', force }, { type: 'abandon' }] });
  table([
    [
      'has its lifecycle action completed until the call works, even if it cannot be read',
      released('terminate', undefined, { node: 'unknown' }),
      { did: ['release h1'], wake: 1 },
    ],
    ['is left alone once the call has worked', released('terminate', 59), { did: [] }],
    [
      'has its lifecycle action completed again if it is still at a hook a minute later',
      released('terminate', 60),
      { did: ['release h1'] },
    ],
    [
      'is left alone once it is past the hook',
      released('terminate', 60, { lifecycle: 'Terminating:Proceed' }),
      { did: [] },
    ],
    [
      'is deregistered from the cluster if it is ACTIVE',
      released('launch', undefined, { node: { standing: 'open' } }),
      removed(false),
    ],
    [
      'is deregistered from the cluster if it is still registering',
      released('launch', undefined, { node: { standing: 'joining' } }),
      removed(false),
    ],
    [
      'is deregistered by force if a daemon is left on it',
      released('launch', undefined, { node: { standing: 'closed', load: 1 } }),
      removed(true),
    ],
    [
      'is deregistered by force if its agent is disconnected',
      released('launch', undefined, { node: { standing: 'closed', disconnected: true } }),
      removed(true),
    ],
  ]);
});
