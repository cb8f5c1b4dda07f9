import { describe, expect, it } from 'vitest';
import { configOf } from '../../core/rollout/config.ts';
import { frozen, NEW, OLD, version } from './kit/index.ts';

const destinations = { forward: { setting: NEW }, back: { setting: OLD } };
const TRIAL = { hosts: 1, duration: 60, required: false };
const planned = ({ rollout, request, platform = 'linux', ...more }) =>
  frozen({
    id: 'run-1',
    fleet: {
      name: 'shop',
      steps: [],
      rollout: { minHealthyPercentage: 50, trial: TRIAL, alarms: ['errors'], bakeTime: 600, ...rollout },
    },
    request: { force: false, trialOnly: false, ...request },
    plan: { platform, groups: [{ name: 'web' }, { name: 'unchanged' }, { name: 'jobs' }] },
    launch: { groups: { jobs: destinations, web: destinations } },
    launchJournal: { groups: [{ name: 'jobs', original: version('$Latest'), pinned: OLD }] },
    ...more,
  });

describe("a rollout's settings", () => {
  it.each([
    [
      'come from the fleet',
      {},
      { runId: 'run-1', fleet: 'shop', minHealthyPercentage: 50, trial: TRIAL, bakeTime: 600, readyTimeout: 600 },
    ],
    [
      "list only the groups that change, in the plan's order",
      {},
      {
        groups: [
          { name: 'web', ...destinations, found: [] },
          { name: 'jobs', found: [version('$Latest'), OLD] },
        ],
      },
    ],
    ['give Windows a readyTimeout of half an hour', { platform: 'windows' }, { readyTimeout: 1800 }],
    [
      "use the fleet's own readyTimeout on Windows if it sets one",
      { platform: 'windows', rollout: { readyTimeout: 90 } },
      { readyTimeout: 90 },
    ],
    [
      'give `try` a trial and a minHealthyPercentage of 100',
      { request: { trialOnly: true } },
      { trialOnly: true, minHealthyPercentage: 100, trial: { hosts: 1, duration: 60 } },
    ],
    [
      'give a required trial a minHealthyPercentage of 100',
      { rollout: { trial: { hosts: 3, required: true } } },
      { minHealthyPercentage: 100, trial: { hosts: 3 } },
    ],
    [
      'give a rollback no trial, alarm or bake',
      { request: { rollback: true }, rollout: { trial: { hosts: 3, required: true } } },
      { trial: { hosts: 0, required: false }, alarms: [], bakeTime: 0 },
    ],
  ])('%s', (_, given, config) => expect(configOf(planned(given))).toMatchObject(config));

  it.each([{ plan: undefined }, { launch: undefined }])('cannot be made with %o', (given) => {
    expect(() => configOf(planned(given))).toThrow('run-1 has no launch template version');
  });
});

describe('maxFailures', () => {
  const sized = (...sizes) => ({
    plan: { platform: 'linux', groups: sizes.map((desired, n) => ({ name: ['web', 'jobs'][n], desired })) },
  });
  it.each([
    ['is 2 for an empty fleet', sized(0), 2],
    ['is 2 for a small fleet', sized(59), 2],
    ["is 5% of a large fleet's hosts, counted over all its groups", sized(60, 40), 5],
    ['is what the fleet sets', { ...sized(100), rollout: { maxFailures: 0 } }, 0],
  ])('%s', (_, given, count) => expect(configOf(planned(given)).maxFailures).toBe(count));
});

describe('the trial', () => {
  const of = (trial, minHealthyPercentage = 100, request = {}) => ({
    request,
    rollout: { minHealthyPercentage, trial: { hosts: 1, duration: 60, ...trial } },
  });
  it.each([
    ['is required by default, wherever services run', of({}), { required: true, requiresWork: false, except: [] }],
    ['is optional if minHealthyPercentage is below 100', of({}, 99), { required: false, hosts: 1 }],
    ['is optional if the fleet sets required to false', of({ required: false }), { required: false }],
    [
      'must have tasks to try if the fleet sets required to true',
      of({ required: true }),
      { required: true, requiresWork: true },
    ],
    ['has at least one host if it is required', of({ hosts: 0, required: true }), { hosts: 1 }],
    [
      'is always required by the `try` command',
      of({ hosts: 0, required: false }, 50, { trialOnly: true }),
      { hosts: 1, required: true, requiresWork: false },
    ],
    [
      'has no duration and no requirement if it has zero hosts',
      of({ hosts: 0 }),
      { hosts: 0, duration: 0, required: false, requiresWork: false },
    ],
    ["keeps the fleet's list of excepted services", of({ except: ['db'] }), { except: ['db'] }],
  ])('%s', (_, given, trial) => expect(configOf(planned(given)).trial).toMatchObject(trial));

  it.each([
    ['must prove the services that an earlier attempt had to prove', {}, ['api']],
    ["need not prove an earlier attempt's services in a rollback", { rollback: true }, []],
  ])('%s', (_, request, owed) =>
    expect(configOf(planned({ request, owedServices: ['api'] })).owedServices).toEqual(owed),
  );
});

describe('a control host', () => {
  it.each([
    ['may be launched if minHealthyPercentage is 100', 100, [{ when: 'launch' }], true],
    ['may not be launched if minHealthyPercentage is below 100', 99, [], false],
    ['may not be launched in a fleet with a batch step', 100, [{ when: 'launch' }, { when: 'batch' }], false],
  ])('%s', (_, minHealthyPercentage, steps, expected) => {
    const fleet = { steps, rollout: { minHealthyPercentage, trial: TRIAL } };
    expect(configOf(planned({ fleet })).mayLaunchControl).toBe(expected);
  });
});
