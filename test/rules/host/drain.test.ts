// When a host may go without killing a task. `drainTimeout` is 1,800 seconds.
import { describe, expect } from 'vitest';
import type { Draining } from '../../../core/rollout/state/host.ts';
import { ago, drainingFor, known, NOW, onTrial, service, task, terminating } from '../kit/index.ts';
import { saying } from '../kit/table.ts';
import { ABSENT, daemon, type Given, job, NO_CLUSTER, RUNNING, STOPPING, standalone, table } from './support.ts';

/** An old host that has had work, and has been on the hook for so many seconds. */
const leaving = (seconds: number, more: Given = {}, state: Partial<Draining> = {}): Given =>
  terminating({
    state: { ...drainingFor('victim', seconds), passed: [], ...state },
    times: { busy: ago(9000) },
    ...more,
  });

const STAYS = { is: 'draining', did: [], cause: undefined };
const GOES = { is: 'released', did: ['release h1'], warnings: [] };
const BACK = { groupFacts: { goingBack: true } };
const API = { tasks: [task()] };

describe('a draining host', () => {
  table([
    ['is released once it is DRAINING and has no task', leaving(40), { ...GOES, milestones: ['reached drained 40'] }],
    [
      'does not count towards the measured drain time if it never had tasks',
      leaving(40, { times: {} }),
      { ...GOES, milestones: [] },
    ],
    [
      'does not count towards the measured drain time if it was empty from the start',
      leaving(0),
      { ...GOES, milestones: [] },
    ],
    [
      'is held while it is still ACTIVE, since ECS could place tasks on it',
      leaving(40, { node: { standing: 'open' } }),
      { ...STAYS, wake: 6 },
    ],
    [
      'is held while it runs tasks, and the wait names their services',
      leaving(40, { tasks: [task(), task(), task('db'), daemon()] }),
      { ...STAYS, waitingFor: 'tasks of api, db to move', milestones: ['expect drained 40'] },
    ],
    [
      "is held for a task that is still stopping, which ECS's count leaves out",
      leaving(40, { tasks: [task('api', 0, STOPPING)] }),
      { ...STAYS, waitingFor: 'its tasks to stop', milestones: ['expect drained 40'] },
    ],
    ['is released at once in a fleet without a cluster', leaving(0, { ...NO_CLUSTER, tasks: 'unknown' }), GOES],
    [
      'is released at once if it never joined the cluster',
      leaving(0, { node: ABSENT, tasks: 'unknown', times: { served: undefined } }),
      GOES,
    ],
  ]);
});

describe('when a read of a draining host fails,', () => {
  const idleFor = (seconds: number, more: Given) => leaving(seconds, more, { idleSince: ago(seconds) });
  const BLANK = { node: 'unknown', tasks: 'unknown' } as const;
  table([
    [
      'a task count of zero does not release the host while its task list is unknown',
      idleFor(599, { tasks: 'unknown' }),
      STAYS,
    ],
    [
      'a task count of zero releases the host after ten minutes, which is longer than a task takes to stop',
      idleFor(600, { tasks: 'unknown' }),
      { ...GOES, milestones: [] },
    ],
    [
      'an empty task list does not release the host while its task count is unknown',
      idleFor(599, { node: 'unknown' }),
      STAYS,
    ],
    ['an empty task list releases the host after ten minutes', idleFor(600, { node: 'unknown' }), GOES],
    [
      'the ten minutes run from the first read that showed no tasks',
      leaving(900, { tasks: 'unknown' }),
      { ...STAYS, state: { idleSince: NOW } },
    ],
    [
      'a task count of one holds the host',
      idleFor(900, { node: { standing: 'closed', load: 1 }, tasks: 'unknown' }),
      { ...STAYS, milestones: ['expect drained 900'] },
    ],
    ['a task that appears restarts the ten minutes', idleFor(900, API), { ...STAYS, state: { idleSince: undefined } }],
    [
      'a poll that reads neither count nor list holds the host, and does not restart the ten minutes',
      idleFor(900, BLANK),
      { ...STAYS, state: { idleSince: ago(900) } },
    ],
    [
      'a host that has served is held even if no read ever showed tasks on it',
      idleFor(900, { ...BLANK, times: {} }),
      STAYS,
    ],
    [
      'an unreadable host is held without limit while rolling forward',
      leaving(90_000, { ...BLANK, groupFacts: { goesBackWithoutReads: true } }),
      STAYS,
    ],
    [
      'an unreadable host is held without limit in a rollback too',
      leaving(90_000, { ...BLANK, groupFacts: { goingBack: true, goesBackWithoutReads: true } }),
      STAYS,
    ],
    ['a single failed read does not release the host in a rollback', leaving(3600, { ...BLANK, ...BACK }), STAYS],
  ]);
});

describe('daemon tasks on a draining host', () => {
  table([
    [
      "start their two minutes' grace when the replica tasks have gone",
      leaving(900, { tasks: [daemon()] }),
      { ...STAYS, state: { idleSince: NOW } },
    ],
    [
      'do not use up their grace while replica tasks remain',
      leaving(900, { tasks: [daemon(), task()] }, { idleSince: ago(500) }),
      STAYS,
    ],
    ['hold the host for two minutes', leaving(900, { tasks: [daemon()] }, { idleSince: ago(119) }), STAYS],
    ['no longer hold the host after two minutes', leaving(900, { tasks: [daemon()] }, { idleSince: ago(120) }), GOES],
    [
      'hold the host for longer while one of them is stopping',
      leaving(900, { tasks: [daemon(), daemon(STOPPING)] }, { idleSince: ago(700) }),
      STAYS,
    ],
  ]);
});

describe('standalone tasks', () => {
  const stop = (more = {}) => ({ tasks: [standalone(more)], config: { standaloneTasks: 'stop' } }) as Given;
  const stepTask = { tasks: [standalone({ kind: 'step' })] };
  table([
    [
      'are left to finish, even past drainTimeout',
      leaving(90_000, { tasks: [daemon(), standalone()] }),
      { ...STAYS, waitingFor: 'the standalone task report' },
    ],
    ['are not stopped before drainTimeout', leaving(1799, stop()), STAYS],
    [
      'are stopped at drainTimeout if the fleet sets standaloneTasks to stop',
      leaving(1800, stop()),
      {
        is: 'draining',
        did: ['stop-task web report'],
        warnings: ['task-stopped'],
        warning: saying('report (report:3)', 'h1'),
      },
    ],
    ['are stopped once', leaving(1800, stop(STOPPING)), STAYS],
    [
      'are the only tasks that are ever stopped at drainTimeout',
      leaving(1800, { ...stop(), tasks: [task(), daemon()] }),
      { did: [] },
    ],
    [
      'of a step that nothing waits for are stopped at once',
      leaving(5, stepTask),
      { is: 'draining', did: ['stop-task web report'], warnings: [] },
    ],
    [
      'of a step that is still running are not stopped',
      leaving(5, { ...stepTask, observed: job('terminate:bye', 5, RUNNING) }),
      STAYS,
    ],
  ]);
});

describe('a draining host whose ECS agent is disconnected', () => {
  const disconnected = { ...API, node: { standing: 'closed', disconnected: true, load: 1 } } as Given;
  table([
    [
      'is timed from when the disconnection was first seen',
      leaving(900, disconnected),
      { ...STAYS, state: { awaySince: NOW } },
    ],
    ['is held for 90 seconds', leaving(900, disconnected, { awaySince: ago(89) }), STAYS],
    [
      'is deregistered by force after 90 seconds, with a warning',
      leaving(900, disconnected, { awaySince: ago(90) }),
      {
        actions: [{ type: 'remove', force: true }, { type: 'release' }],
        warnings: ['not-drained'],
        warning: saying('h1', 'agent was disconnected'),
      },
    ],
    [
      'is released without a warning if it never had tasks',
      leaving(900, { node: { standing: 'open', disconnected: true }, times: {} }, { awaySince: ago(90) }),
      { is: 'released', warnings: [] },
    ],
    [
      'is no longer timed once the agent reconnects',
      leaving(900, API, { awaySince: ago(500) }),
      { ...STAYS, state: { awaySince: undefined } },
    ],
    [
      'is still timed when a read fails',
      leaving(900, { ...API, node: 'unknown' }, { awaySince: ago(50) }),
      { ...STAYS, state: { awaySince: ago(50) } },
    ],
    [
      "is not released while the agent's state cannot be read",
      leaving(900, { ...API, node: 'unknown' }, { awaySince: ago(500) }),
      STAYS,
    ],
    ['does not end the refresh as a drain timeout', leaving(1800, disconnected), STAYS],
  ]);
});

describe('service tasks that do not leave a draining host', () => {
  const events = [service('api', { event: 'unable to place a task' }), service('db', { event: 'steady state' })];
  const timedOut = { cause: 'drain-timeout', is: 'draining', did: [] };
  const surplus = (seconds: number, more: Given = {}) => leaving(seconds, { side: 'new', ...API, ...BACK, ...more });
  const tried = (seconds: number, more: Given = API) => onTrial({ state: drainingFor('trial', seconds), ...more });
  table([
    ['have until drainTimeout', leaving(1799, API), STAYS],
    [
      'roll the refresh back at drainTimeout, which keeps the host and blames no AMI',
      leaving(1800, API),
      { ...timedOut, verdict: { blamesImage: false } },
    ],
    [
      "are named in the cause, with their services' events",
      leaving(1800, { ...API, observed: { services: known(events) } }),
      { verdict: { cause: { message: saying('api', 'h1', '30m', '> unable to place a task\nCheck') } } },
    ],
    ['have until drainTimeout on a host that the trial drains', tried(1799), STAYS],
    ['roll the refresh back at drainTimeout on a host that the trial drains', tried(1800), timedOut],
    ['are not reported for a trial host that is empty, which stays drained', tried(5000, {}), STAYS],
    ['are not reported for a trial host whose tasks are unknown', tried(5000, { tasks: 'unknown' }), STAYS],
    [
      'only cause a warning in a rollback',
      leaving(1800, { ...API, ...BACK }),
      { ...STAYS, warnings: ['slow-drain'], warning: saying('h1', 'api') },
    ],
    ['hold a new host for an hour in a rollback', surplus(3599, { config: { drainTimeout: 60 } }), STAYS],
    [
      'are stopped on a new host after that hour, if the group is at full capacity and has no room for them',
      surplus(3600, { config: { drainTimeout: 60 } }),
      { is: 'draining', did: [expect.stringContaining('stop-task')], warnings: ['slow-drain', 'task-stopped'] },
    ],
    [
      'hold a new host for twice drainTimeout in a rollback, if that is over an hour',
      surplus(7199, { config: { drainTimeout: 3600 } }),
      STAYS,
    ],
    [
      'are stopped on a new host after twice drainTimeout in a rollback',
      surplus(7200, { config: { drainTimeout: 3600 } }),
      { warnings: ['slow-drain', 'task-stopped'] },
    ],
    [
      'are never stopped while the group is short of capacity',
      surplus(90_000, { groupFacts: { goingBack: true, atFullStrength: false } }),
      STAYS,
    ],
    [
      'are never stopped while they may yet move',
      surplus(90_000, { groupFacts: { goingBack: true, hasFilledFleet: () => false } }),
      STAYS,
    ],
    ['are not stopped a second time', surplus(90_000, { tasks: [task('api', 0, STOPPING)] }), STAYS],
    ['are never stopped on an old host', surplus(90_000, { side: 'old' }), STAYS],
    ['are never stopped while rolling forward', surplus(90_000, { groupFacts: {} }), timedOut],
  ]);
});
