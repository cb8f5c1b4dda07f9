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

describe('fit', () => {
  table([
    ['a host with each required attribute is fit at once', offering({}, NEEDS_ENI, 'm5.large', 0), FIT],
    [
      'one that lacks an attribute is not, and the service is named',
      offering({ attributes: ['other'] }, NEEDS_ENI),
      { ...unfit(ENI, 'service api'), fault: 'host' },
    ],
    [
      'it has half a minute to be given the attribute',
      offering(BARE, NEEDS_ENI, 'm5.large', 29),
      { ...WAITS, waitingFor: 'its resources' },
    ],
    ['an attribute that no service requires is not missed', offering(BARE, {}), FIT],
    [
      'it needs the GPUs of its type, used or not',
      offering({ gpus: 3 }, { types: [LARGE, GPU] }, GPU.type),
      unfit('3 GPUs', 'g5.12xlarge hosts have 4', 'service infer'),
    ],
    ['and no more', offering({ gpus: 4 }, { types: [GPU] }, GPU.type), FIT],
    ['a type without GPUs needs none', offering({}, { types: [GPU, LARGE] }), FIT],
    ['a few MiB less are no fault if the tasks still fit', offering({ memory: 7200 }, {}), FIT],
    [
      'one MiB too few is',
      offering({ memory: 7199 }, {}),
      { ...unfit('7199 MiB of memory', 'service api', '7200'), fault: 'host' },
    ],
    ['so is too little CPU', offering({ cpu: 1023 }, {}), unfit('1023 CPU units', '1024')],
    ['room is compared with the old hosts of its own type', offering({}, { types: [HUGE, LARGE] }), FIT],
    ['and not with smaller ones', offering({}, { types: [LARGE, HUGE] }, HUGE.type), unfit('service db')],
    [
      'a new type need only do the work of the least old host',
      offering({}, { types: [HUGE, LARGE] }, 'm7i.large'),
      FIT,
    ],
    [
      'it is unfit if it can do the work of none',
      offering({ memory: 3800 }, { types: [HUGE, LARGE] }, 'c7i.large'),
      unfit('3800 MiB'),
    ],
    [
      'or lacks the GPUs that the work uses',
      offering({}, { types: [GPU] }, 'm7i.large'),
      unfit('0 GPUs', 'service infer'),
    ],
    [
      'a smaller type is no fault in a group that mixes them',
      offering({ memory: 3800 }, { isMixed: true }, 'c7i.large'),
      FIT,
    ],
    ['too little room on a known type is, there too', offering({ memory: 3800 }, { isMixed: true }), unfit('3800 MiB')],
    ['an attribute that only another type has is not missed', offering(BARE, { types: [withEni(GPU), LARGE] }), FIT],
    [
      'nor on a new type',
      offering(BARE, { types: [withEni(GPU), { ...LARGE, attributes: [['other', 'db']] }] }, 'm7i.large'),
      FIT,
    ],
    [
      'which needs those that every old type has',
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
      'a host that has left the cluster again is not fit',
      joined(30, { node: { ...ABSENT, offers: undefined } }),
      { ...WAITS, waitingFor: 'its resources' },
    ],
    ['a group that had no host demands nothing', offering({}, { types: [] }), FIT],
    [
      "no host is fit before the old hosts' work is known",
      joined(30, { groupFacts: { needs: undefined } }),
      { ...WAITS, waitingFor: "the old hosts' work" },
    ],
    [
      'nor while its own resources are unknown',
      joined(30, { node: 'unknown' }),
      { ...WAITS, waitingFor: 'its resources' },
    ],
    ['the old version is not held to it on the way back', { ...offering(BARE, NEEDS_ENI), ...RESTORED }, FIT],
    [
      'nor is a host without a cluster',
      joined(30, { ...NO_CLUSTER, target: 'healthy', groupFacts: { needs: undefined } }),
      FIT,
    ],
  ]);
});
