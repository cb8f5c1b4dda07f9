// A host after it has passed its checks. These hosts took 100 seconds to pass, so a reboot may take that long, and the
// ECS agent 90 seconds more.
import { describe, expect } from 'vitest';
import {
  admitted,
  ago,
  failed,
  failedInService,
  failure,
  gone,
  held,
  NOW,
  old,
  RESTORED,
  serving,
  task,
} from '../kit/index.ts';
import { saying } from '../kit/table.ts';
import { ABSENT, type Given, table } from './support.ts';

const DISCONNECTED = { node: { disconnected: true } };
const degradedFor = (seconds: number, more: Given = DISCONNECTED): Given => ({ ...more, unwellSince: ago(seconds) });
const HEALTHY = { unwellSince: undefined, failure: undefined };
const DEGRADED = { unwellSince: NOW, failure: undefined };
const STILL = { failure: undefined, did: [], wake: undefined };
const failedFor = (code: string, ...words: string[]) => ({
  is: 'failed',
  code,
  fault: 'host',
  symptom: saying(...words),
  unwellSince: undefined,
});

describe('a proven host', () => {
  table([
    ['stays held until it is admitted or rejected', held({ target: 'healthy' }), { is: 'held', ...HEALTHY, ...STILL }],
    ['is degraded as soon as its agent is disconnected', held(DISCONNECTED), { is: 'held', ...DEGRADED, wake: 10 }],
    ['in service is degraded when its agent is disconnected', serving(DISCONNECTED), DEGRADED],
    ['on its way into service is degraded when its agent is disconnected', admitted(DISCONNECTED), DEGRADED],
    [
      'that a rollback launched is degraded when its agent is disconnected',
      serving({ ...RESTORED, ...DISCONNECTED }),
      DEGRADED,
    ],
    [
      'of the old version at the gate is degraded when its agent is disconnected',
      held({ side: 'old', ...DISCONNECTED }),
      DEGRADED,
    ],
    [
      'may be degraded for as long as a reboot takes',
      serving(degradedFor(189)),
      { is: 'serving', unwellSince: ago(189), failure: undefined },
    ],
    [
      'fails if its agent is disconnected for longer than a reboot takes',
      serving(degradedFor(190)),
      failedFor('agent-disconnected', 'agent', 'for 3m'),
    ],
    [
      'fails if it is out of the cluster for longer than a reboot takes',
      serving(degradedFor(190, { node: ABSENT })),
      failedFor('agent-disconnected'),
    ],
    [
      'fails if Auto Scaling calls it unhealthy for longer than a reboot takes',
      serving(degradedFor(190, { instance: { healthy: false }, node: 'unknown' })),
      failedFor('boot-failed', 'unhealthy in Auto Scaling'),
    ],
    [
      'fails if its target is unhealthy for longer than a reboot takes',
      serving(degradedFor(190, { target: 'unhealthy', node: 'unknown' })),
      failedFor('target-unhealthy', 'unhealthy in target group shop'),
    ],
    ['is not degraded for a target that is being registered again', serving({ target: 'initial' }), HEALTHY],
    ['is not degraded for a target that is not listed', serving({ target: 'none' }), HEALTHY],
    [
      'is not blamed when a Spot notice drains it at the gate',
      held(degradedFor(190, { node: { standing: 'closed' } })),
      { is: 'failed', fault: 'outside', symptom: saying('draining') },
    ],
    ['may be drained by others once it serves', serving({ node: { standing: 'closed' } }), HEALTHY],
    [
      'may be degraded for only 90 seconds if its launch time is unknown',
      serving(degradedFor(90, { ...DISCONNECTED, times: { launched: undefined } })),
      { is: 'failed' },
    ],
    [
      'may still be degraded for 90 seconds if the time when it passed is unknown',
      serving(degradedFor(89, { ...DISCONNECTED, times: { proven: undefined } })),
      { is: 'serving' },
    ],
    ['is healthy again when it is seen to be', serving(degradedFor(189, {})), HEALTHY],
    [
      'stays degraded while the cluster cannot be read',
      serving(degradedFor(500, { node: 'unknown' })),
      { unwellSince: ago(500), ...STILL },
    ],
    [
      'stays degraded while target health cannot be read',
      serving(degradedFor(500, { target: 'unknown' })),
      { unwellSince: ago(500), ...STILL },
    ],
    ['does not become degraded because a read fails', serving({ node: 'unknown', target: 'unknown' }), HEALTHY],
    [
      'can fail during a rollback too',
      serving(degradedFor(190, { ...DISCONNECTED, groupFacts: { goingBack: true } })),
      { is: 'failed' },
    ],
    ['is not watched in the warm pool', held({ lifecycle: 'Warmed:Pending:Wait', node: ABSENT }), HEALTHY],
  ]);
});

describe('an admitted host', () => {
  const answered = (seconds?: number, more: Given = {}) =>
    admitted({ state: { is: 'admitted', since: ago(100), answeredAt: seconds && ago(seconds) }, ...more });
  table([
    ['has its lifecycle action completed', answered(), { did: ['admit h1'], wake: 1 }],
    ['does not have its lifecycle action completed again at every poll', answered(59), { did: [], wake: 26 }],
    [
      'has its lifecycle action completed again if it is still at a hook a minute later',
      answered(60),
      { did: ['admit h1'] },
    ],
    ['is left alone once it is past the hook', answered(60, { lifecycle: 'Pending:Proceed' }), { did: [] }],
    ['cannot be rejected when it fails', answered(9, degradedFor(190)), { is: 'admitted', code: 'agent-disconnected' }],
    ['keeps its first failure', answered(9, { ...degradedFor(190), failure: failure() }), { failure: failure() }],
  ]);
});

describe('nothing is done to', () => {
  table([
    [
      'an old host in service, however unhealthy it is',
      old({ ...DISCONNECTED, instance: { healthy: false } }),
      { is: 'serving', ...HEALTHY, ...STILL },
    ],
    ['a failed host, until it is rejected', failed(), { is: 'failed', did: [] }],
    ['a failed host, until it is evicted', failedInService(), { is: 'failed', did: [] }],
    [
      'a host in the pool',
      held({ lifecycle: 'Warmed:Stopped', state: { is: 'pooled' }, node: ABSENT }),
      { is: 'pooled', ...STILL },
    ],
    ['a retained host', old({ lifecycle: 'Terminating:Retained', state: { is: 'aside' } }), { is: 'aside', ...STILL }],
    ['a host that is gone', gone(), { is: 'gone', ...STILL }],
  ]);
});

describe('the time when a host was first seen with tasks', () => {
  const IDLE = { times: expect.not.objectContaining({ busy: NOW }) };
  table([
    ["is set from ECS's count of its tasks", old({ node: { load: 1 }, tasks: 'unknown' }), { times: { busy: NOW } }],
    ['is set from the list of its tasks', old({ node: 'unknown', tasks: [task()] }), { times: { busy: NOW } }],
    ['is set only once', old({ tasks: [task()], times: { busy: ago(50) } }), { times: { busy: ago(50) } }],
    ['is not set for an empty host', old(), IDLE],
    ['is not set for a host that cannot be read', old({ node: 'unknown', tasks: 'unknown' }), IDLE],
  ]);
});
