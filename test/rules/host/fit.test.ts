import { describe } from 'vitest';
import type { HostRequirements } from '../../../core/rollout/state/rollout.ts';
import { ago, RESTORED } from '../kit/index.ts';
import { saying } from '../kit/table.ts';
import { ABSENT, type Given, launched, NO_CLUSTER, table } from './support.ts';

const ENI = 'ecs.capability.task-eni';
const holds = (memory: number, cpu = 1024, gpus = 0) => ({ memory, cpu, gpus });
const LARGE = { type: 'm5.large', attributes: [], gpus: 0, holds: holds(7200), service: 'api' };
const HUGE = { type: 'm5.4xlarge', attributes: [], gpus: 0, holds: holds(60_000), service: 'db' };
const GPU = { type: 'g5.12xlarge', attributes: [], gpus: 4, holds: holds(7200, 1024, 1), service: 'infer' };
const ENOUGH = { ...holds(7600, 2048), attributes: [ENI] };

const joined = (seconds: number, more: Given = {}): Given =>
  launched(100, { state: { is: 'proving', since: ago(seconds), passed: ['boot', 'join'] }, ...more });

/** A host of this type that registered 30 seconds ago. */
const offering = (offers: object, needs: Partial<HostRequirements>, instanceType = 'm5.large', seconds = 30): Given =>
  joined(seconds, {
    instance: { instanceType },
    node: { offers: { ...ENOUGH, ...offers } },
    groupFacts: { needs: { isMixed: false, types: [LARGE], ...needs } },
  });

const FIT = { is: 'held' };
const unfit = (...words: string[]) => ({ is: 'failed', code: 'host-unfit', symptom: saying(...words) });
const WAITS = { is: 'proving' };
const withEni = (type: HostRequirements['types'][number]): typeof type => ({ ...type, attributes: [[ENI, 'api']] });
const NEEDS_ENI = { types: [withEni(LARGE)] };
const BARE = { attributes: [] };

describe('the check that a new host fits the work', () => {
  table([
    ['passes a host with every required attribute at once', offering({}, NEEDS_ENI, 'm5.large', 0), FIT],
    [
      'fails a host that lacks a required attribute, and names the service',
      offering({ attributes: ['other'] }, NEEDS_ENI),
      { ...unfit(ENI, 'service api'), fault: 'host' },
    ],
    [
      'gives a host half a minute to get a missing attribute',
      offering(BARE, NEEDS_ENI, 'm5.large', 29),
      { ...WAITS, waitingFor: 'its resources' },
    ],
    ['does not ask for an attribute that no service requires', offering(BARE, {}), FIT],
    [
      'fails a host with fewer GPUs than old hosts of its type, used or not',
      offering({ gpus: 3 }, { types: [LARGE, GPU] }, GPU.type),
      unfit('3 GPUs', 'g5.12xlarge hosts have 4', 'service infer'),
    ],
    [
      'passes a host with as many GPUs as old hosts of its type',
      offering({ gpus: 4 }, { types: [GPU] }, GPU.type),
      FIT,
    ],
    ['asks for no GPUs on a type that had none', offering({}, { types: [GPU, LARGE] }), FIT],
    ['passes a host with a little less memory if the tasks still fit', offering({ memory: 7200 }, {}), FIT],
    [
      'fails a host with one MiB less than the tasks need',
      offering({ memory: 7199 }, {}),
      { ...unfit('7199 MiB of memory', 'service api', '7200'), fault: 'host' },
    ],
    ['fails a host with less CPU than the tasks need', offering({ cpu: 1023 }, {}), unfit('1023 CPU units', '1024')],
    ['compares a host with the old hosts of its own type', offering({}, { types: [HUGE, LARGE] }), FIT],
    [
      'does not compare a large host with smaller old hosts',
      offering({}, { types: [LARGE, HUGE] }, HUGE.type),
      unfit('service db'),
    ],
    [
      'passes a new instance type that can run the tasks of the smallest old host',
      offering({}, { types: [HUGE, LARGE] }, 'm7i.large'),
      FIT,
    ],
    [
      'fails a new instance type that can run the tasks of no old host',
      offering({ memory: 3800 }, { types: [HUGE, LARGE] }, 'c7i.large'),
      unfit('3800 MiB'),
    ],
    [
      'fails a new instance type that lacks the GPUs that the tasks use',
      offering({}, { types: [GPU] }, 'm7i.large'),
      unfit('0 GPUs', 'service infer'),
    ],
    [
      'passes a smaller new type in a group that mixes instance types',
      offering({ memory: 3800 }, { isMixed: true }, 'c7i.large'),
      FIT,
    ],
    [
      'fails a known type with too little memory, even in a group that mixes types',
      offering({ memory: 3800 }, { isMixed: true }),
      unfit('3800 MiB'),
    ],
    [
      'does not ask for an attribute that only old hosts of another type have',
      offering(BARE, { types: [withEni(GPU), LARGE] }),
      FIT,
    ],
    [
      'does not ask a new type for an attribute that only some old types have',
      offering(BARE, { types: [withEni(GPU), { ...LARGE, attributes: [['other', 'db']] }] }, 'm7i.large'),
      FIT,
    ],
    [
      'asks a new type for the attributes that every old type has',
      offering(
        BARE,
        {
          types: [
            withEni(GPU),
            {
              ...LARGE,
              attributes: [
                ['other', 'db'],
                [ENI, 'api'],
              ],
            },
          ],
          isMixed: true,
        },
        'm7i.large',
      ),
      unfit(ENI),
    ],
    [
      'waits for a host that has left the cluster again',
      joined(30, { node: { ...ABSENT, offers: undefined } }),
      { ...WAITS, waitingFor: 'its resources' },
    ],
    ['asks for nothing in a group that had no hosts', offering({}, { types: [] }), FIT],
    [
      "waits until the old hosts' tasks are known",
      joined(30, { groupFacts: { needs: undefined } }),
      { ...WAITS, waitingFor: "the old hosts' work" },
    ],
    [
      "waits while the host's own resources are unknown",
      joined(30, { node: 'unknown' }),
      { ...WAITS, waitingFor: 'its resources' },
    ],
    ['is skipped for a host of the old version in a rollback', { ...offering(BARE, NEEDS_ENI), ...RESTORED }, FIT],
    [
      'is skipped in a fleet without a cluster',
      joined(30, { ...NO_CLUSTER, target: 'healthy', groupFacts: { needs: undefined } }),
      FIT,
    ],
  ]);
});
