import { describe, expect, it } from 'vitest';
import { track } from '../../core/rollout/state/track.ts';
import {
  ago,
  configFor,
  failure,
  gone,
  NEW,
  NOW,
  old,
  pointedBack,
  returning,
  rolloutFor,
  snapshotFor,
  terminating,
  UNKNOWN,
  untouched,
  version,
} from './kit/index.ts';
import { lacking, table } from './kit/table.ts';

const meets = (source, more) => ({ hosts: { h: { unmet: true, source, lifecycle: 'Pending:Wait', ...more } } });
const hostIs = (h) => ({ rollout: { hosts: { h } } });
const first = untouched({ progress: { desired: undefined } });
const inService = { lifecycle: 'InService' };
const back = { phase: returning(), web: pointedBack() };
const noSkipping = { config: { forward: { setting: NEW, imageId: 'ami-new', skipMatching: false } } };

table('a host that is first seen', { hosts: { o1: old() } }, [
  [
    'at the start is new if an earlier refresh left it on the change',
    { web: first, ...meets('lt-1:2', inService) },
    hostIs({ side: 'new', doomed: undefined, state: { is: 'serving' }, times: lacking('launched') }),
  ],
  [
    'at the start of a forced refresh is to be replaced',
    { web: first, config: { force: true }, ...meets('lt-1:2', inService) },
    hostIs({ doomed: true }),
  ],
  [
    'at the start is to be replaced if SkipMatching cannot be used',
    { web: { ...first, ...noSkipping }, ...meets('lt-1:2', inService) },
    hostIs({ doomed: true }),
  ],
  [
    'before its group is rolled is old',
    { jobs: untouched(), config: { force: true }, ...meets('lt-1:1', { group: 'jobs', ...inService }) },
    hostIs({ group: 'jobs', side: 'old', doomed: true, times: { launched: NOW } }),
  ],
  [
    'before its group is rolled is new if it runs the change',
    { jobs: untouched(), ...meets('lt-1:2', { group: 'jobs', ...inService }) },
    hostIs({ side: 'new' }),
  ],
  [
    'at the start is old if it runs another version',
    { web: first, ...meets('lt-1:1', inService) },
    hostIs({ side: 'old' }),
  ],
  [
    'at the start of a rollback is old, whatever it runs',
    { web: first, config: { isRollback: true }, ...meets('lt-1:2', inService) },
    hostIs({ side: 'old' }),
  ],
  [
    'at the start is old if a forced refresh changes nothing',
    {
      web: { ...first, config: { back: { setting: NEW, imageId: 'ami-new', skipMatching: true } } },
      config: { force: true },
      ...meets('lt-1:2', inService),
    },
    hostIs({ side: 'old', doomed: true }),
  ],
  [
    'on the new version is new, and has to pass its checks',
    meets('lt-1:2', { node: 'unknown' }),
    { rollout: { hosts: { h: { side: 'new', state: { is: 'proving' } } }, clock: { movedAt: NOW } } },
  ],
  ['on another version is old', meets('lt-1:1'), hostIs({ side: 'old' })],
  [
    'on the old version during a rollback counts as restored',
    { ...back, ...meets('lt-1:1') },
    hostIs({ side: 'restored' }),
  ],
  ['on the new version during a rollback is still new', { ...back, ...meets('lt-1:2') }, hostIs({ side: 'new' })],
  [
    "is judged by its own group's versions",
    {
      jobs: { config: { forward: { setting: version('9') } }, setting: version('9') },
      ...meets('lt-1:9', { group: 'jobs' }),
    },
    hostIs({ side: 'new' }),
  ],
  ['in the warm pool is tracked too', meets('lt-1:1', { lifecycle: 'Warmed:Stopped' }), { states: { h: 'pooled' } }],
  [
    'when it has already terminated is not tracked',
    meets('lt-1:1', { listed: 'Warmed:Terminated' }),
    { states: lacking('h') },
  ],
]);

const pooled = old({
  lifecycle: 'Warmed:Stopped',
  state: { is: 'pooled' },
  times: { served: undefined },
  listed: false,
});
const pool = (...read) => ({ snapshot: { warmPools: new Map(read.map((each) => ['web', each])) } });
const replaced = (count) => ({ rollout: { replaced: count } });

table('a host that is no longer listed', { hosts: { o1: old(), h: terminating({ listed: false }) }, ...replaced(3) }, [
  ['has gone, and counts as replaced', {}, { states: { o1: 'serving', h: 'gone' }, ...replaced(4) }],
  ['counts as replaced only once', { hosts: { h: gone({ listed: 'Warmed:Terminated' }) } }, replaced(3)],
  ['does not count as replaced if it was new', { hosts: { h: { side: 'new' } } }, replaced(3)],
  [
    'does not count as replaced if it never served',
    { hosts: { h: pooled } },
    { states: { h: 'gone' }, ...replaced(3) },
  ],
  ['does not count as replaced during a rollback', back, replaced(3)],
  [
    'does not count as replaced while it is still terminating',
    { hosts: { h: old({ listed: 'Terminating' }) } },
    { states: { h: 'victim' }, ...replaced(3) },
  ],
  ['has not gone if the groups are unknown', { snapshot: { groups: UNKNOWN } }, { states: { h: 'victim' } }],
  [
    'is still pooled if the warm pool cannot be read',
    { hosts: { h: pooled }, ...pool(UNKNOWN) },
    { states: { h: 'pooled' } },
  ],
  ['has gone if its warm pool no longer exists', { hosts: { h: pooled }, ...pool() }, { states: { h: 'gone' } }],
  ['has gone if it was in the group, even if the warm pool cannot be read', pool(UNKNOWN), { states: { h: 'gone' } }],
]);

const sized = (desired) => ({ web: { desired, progress: { desired: { atStart: 4, lowest: 3 } } } });

table("a group's lowest desired capacity", { hosts: { o1: old() } }, [
  ['is recorded at the first poll', { web: { ...first, desired: 4 } }, { web: { desired: { atStart: 4, lowest: 4 } } }],
  ['is lowered when the group scales in', sized(2), { web: { desired: { atStart: 4, lowest: 2 } } }],
  [
    'is not raised when the group scales out',
    sized(9),
    { web: { desired: { atStart: 4, lowest: 3 } }, rollout: { clock: { movedAt: ago(1000) } } },
  ],
]);

describe('a rollout that remembers more than 3,000 hosts', () => {
  it('forgets the first that have gone without a failure, and keeps the IDs of the originals', () => {
    const given = {
      hosts: {
        o1: old({ listed: 'Terminating' }),
        bad: gone({ failure: failure() }),
        came: gone({ times: { launched: NOW } }),
        was: gone(),
      },
    };
    const before = rolloutFor(given);
    for (let n = 0; n < 2998; n++) before.hosts[`h${n}`] = { ...before.hosts.was, id: `h${n}` };
    const { hosts, forgotten } = track(configFor(given), { ...before, forgotten: ['first'] }, snapshotFor(given));
    expect([Object.keys(hosts).length, Object.keys(hosts).slice(0, 3), forgotten]).toEqual([
      3000,
      ['o1', 'bad', 'h0'],
      ['first', 'was'],
    ]);
  });
});
