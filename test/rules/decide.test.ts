import { describe, expect, it } from 'vitest';
import { ago, frozen, NEW, NOW, old, poll, refresh, task, trial, untouched } from './kit/index.ts';
import { table } from './kit/table.ts';

const api = { tasks: [task()] };

describe('decide', () => {
  it('takes one host through a whole rollout', () => {
    const launching = { unmet: true, source: 'lt-1:2', lifecycle: 'Pending:Wait' };
    const GATED = { gated: true, setting: NEW, refreshes: [refresh()] };
    const story = [
      [30, { web: GATED, hosts: { n1: launching } }, ['drain o1']],
      [30, { hosts: { o1: { tasks: [], node: { standing: 'closed' } }, n1: { tasks: [task('api', -60)] } } }, []],
      [119, {}, []],
      [1, {}, ['admit n1']],
      [2, {}, []],
      [9, { hosts: { n1: { listed: 'InService' }, o1: { listed: 'Terminating:Wait' } } }, ['release o1']],
      [9, { hosts: { o1: { listed: false } }, web: { refreshes: [refresh('Successful')] } }, ['delete-hooks web']],
      [1, { web: { gated: false } }, []],
    ];
    let result = poll({ phase: trial(), web: untouched({ gated: false, desired: 1 }), hosts: { o1: old(api) } });
    expect(result.did).toEqual(['put-hooks web', 'point-forward web', 'start-refresh web']);
    for (const [seconds, changes, did] of story) {
      result = result.after(seconds, changes);
      expect(result.did).toEqual(did);
    }
    expect(result).toMatchObject({
      phase: 'done',
      verdict: undefined,
      rollout: { replaced: 1, undo: [], evidence: { hostProven: true } },
    });
  });

  it('is tested on inputs that cannot be changed', () => {
    const input = frozen({ map: new Map([['key', [1]]]) });
    expect(() => input.map.delete('key')).toThrow();
    expect(() => input.map.get('key').push(2)).toThrow();
  });
});

const job = { host: 'j1', key: 'report', kind: 'run', since: ago(5) };

table('a stored job', { hosts: { o1: old(), j1: old({ group: 'jobs' }) }, rollout: { jobs: [job] } }, [
  ['is dropped if no rule asks for it', { jobs: untouched() }, { rollout: { jobs: [] } }],
  ['is kept while its group cannot be read', { jobs: untouched({ missing: true }) }, { rollout: { jobs: [job] } }],
  [
    'is kept while a rule waits for it',
    { jobs: untouched({ progress: { bootCheck: ['j1'] } }) },
    { rollout: { jobs: [job] } },
  ],
]);

const last = { at: ago(50), inService: 2, tasks: 7 };
const samples = (...added) => ({ rollout: { samples: [last, ...added] } });
const full = (length) => ({ rollout: { samples: Array(length).fill(last) } });

table('a capacity sample', { hosts: { o1: old(api), o2: old({ tasks: [task(), task()] }) }, ...samples() }, [
  ['is taken when the number of tasks changes', {}, samples({ at: NOW, inService: 2, tasks: 3 })],
  [
    'is taken when the number of hosts in any group changes',
    { jobs: untouched(), hosts: { j1: old({ group: 'jobs' }) }, snapshot: { survey: false } },
    samples({ at: NOW, inService: 3, tasks: 7 }),
  ],
  ['is not taken by a survey that could not read a host', { hosts: { o1: { node: 'unknown' } } }, samples()],
  ['is not taken while a group cannot be read', { jobs: untouched({ missing: true }) }, samples()],
  [
    'has no task count in a fleet without a cluster',
    { config: { cluster: undefined }, rollout: { samples: [] } },
    { rollout: { samples: [{ inService: 2, tasks: undefined }] } },
  ],
  ['is added to the list until it holds 400', full(399), { rollout: { samples: { length: 400 } } }],
  [
    'halves a list of 400, and is kept as its last entry',
    full(400),
    { rollout: { samples: [...full(200).rollout.samples, { at: NOW }] } },
  ],
]);
