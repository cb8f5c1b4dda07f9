import { describe, expect, it } from 'vitest';
import { pace } from '../../core/rollout/decide/pace.ts';
import { surveyIn, wakeIn } from '../../core/rollout/effects.ts';
import { ago, baking, contextFor, NOW, old, proving, terminating, trial } from './kit/index.ts';

const booting = { hosts: { o1: old(), n1: proving() } };
const LEARNED = { proven: { notBefore: 100, by: 110 } };
const DRAINS = { drained: { notBefore: 290, by: 300 } };
const SLOW_DRAINS = { drained: { notBefore: 3000, by: 3010 } };
const due = (milestone, ...ages) => ages.map((age) => ({ type: 'expect', milestone, since: ago(age) }));
const paced = (effects, given) => pace(contextFor({ ...booting, ...given }), effects);
const learned = (timings = LEARNED, more = {}) => ({ clock: { timings }, ...more });

describe('the next poll', () => {
  it.each([
    ['comes in 30 seconds when nothing is due', [], {}, 30],
    ['comes when the first rule wants it, in whole seconds', [wakeIn(9), wakeIn(4.2), surveyIn(7)], {}, 5],
    ['never comes at once', [wakeIn(0)], {}, 1],
    ['is frequent until a host has shown how long the checks take', due('proven', 20), {}, 4],
    ['backs off with the age of the oldest host that is still being checked', due('proven', 250, 500), {}, 20],
    ['backs off sooner while waiting for a drain', due('drained', 250), {}, 20],
    ['waits until a host can be expected to pass', due('proven', 80), learned(), 21],
    ['comes when the oldest of several hosts can be expected to pass', due('proven', 60, 90), learned(), 11],
    ['comes every six seconds when hosts are expected at scattered times', due('proven', 60, 105), learned(), 6],
    ['comes when the last host is expected', due('proven', 98, 105), learned(), 3],
    ['comes every two seconds while a host is expected', due('proven', 100), learned(), 2],
    ['still comes every two seconds just after a host was expected', due('proven', 112), learned(), 2],
    [
      'comes eight times in a wide window of expected times',
      due('proven', 100),
      learned({ proven: { notBefore: 100, by: 180 } }),
      10,
    ],
    ['slows down for a late host', due('proven', 113), learned(LEARNED, { phase: trial() }), 6],
    ['backs off further for a very late host', due('proven', 610), learned(), 20],
    [
      'ignores a request to come sooner while the batch waits for a late host',
      [wakeIn(1), ...due('proven', 5, 113)],
      learned(),
      6,
    ],
    ['honours a request to come sooner while no host is late', [wakeIn(1), ...due('proven', 112)], learned(), 1],
    [
      'honours a request to come sooner in the trial, even with a late host',
      [wakeIn(1), ...due('proven', 113)],
      learned(LEARNED, { phase: trial() }),
      1,
    ],
    [
      'comes at a fraction of the measured drain time during long drains',
      due('drained', 100, 350),
      learned(DRAINS),
      18,
    ],
    [
      'keeps that interval once a drain is late, even when the last is expected to end',
      due('drained', 295, 303),
      learned(DRAINS),
      18,
    ],
    ['comes within 30 seconds during very long drains', [wakeIn(1), ...due('drained', 2000)], learned(SLOW_DRAINS), 30],
    [
      'ignores a request to come sooner while a drain goes on',
      [wakeIn(1), ...due('drained', 100)],
      learned(DRAINS),
      18,
    ],
    [
      'comes in two seconds when the last drain is expected to end',
      [wakeIn(1), ...due('drained', 295)],
      learned(DRAINS),
      2,
    ],
    [
      'honours a request to come sooner during a drain if a host is at the gate',
      [wakeIn(1), ...due('drained', 100), ...due('proven', 5)],
      learned(DRAINS),
      1,
    ],
    ['honours a request to come sooner once the drains are over', [wakeIn(1)], learned(DRAINS), 1],
    ['looks for an SSM agent every six seconds at first', due('online', 20), {}, 6],
    ['backs off from a slow boot', due('online', 100), {}, 15],
    [
      'looks for an SSM agent only just before the host is expected to pass, once that time is known',
      due('online', 80),
      learned(),
      13,
    ],
    [
      'looks for an SSM agent every six seconds from shortly before the host is expected to pass',
      due('online', 93),
      learned(),
      6,
    ],
    ['backs off from an SSM agent that is later than expected', due('online', 200), learned(), 15],
    [
      'comes soon when Auto Scaling is about to launch or terminate',
      [],
      { hosts: { o1: old() }, clock: { movedAt: NOW } },
      2,
    ],
    ['backs off if Auto Scaling does nothing', [], { hosts: { o1: old() }, clock: { movedAt: ago(100) } }, 22],
    [
      'does not come sooner for Auto Scaling while a host is terminating',
      [],
      { hosts: { o1: terminating(), o2: old() }, clock: { movedAt: NOW } },
      30,
    ],
    [
      'does not come sooner for Auto Scaling during the bake',
      [],
      { hosts: {}, phase: baking(), clock: { movedAt: NOW } },
      30,
    ],
  ])('%s', (_, effects, given, seconds) => expect(paced(effects, given).waitSeconds).toBe(seconds));
});

describe('the expected window for a milestone, when a host reaches it between polls ten seconds apart,', () => {
  it.each([
    ['is set by the first host', 110, {}, { notBefore: 100, by: 110 }],
    ['never starts before zero', 4, {}, { notBefore: 0, by: 4 }],
    ['moves earlier if the host was quicker', 50, LEARNED, { notBefore: 40, by: 50 }],
    ['narrows if the host had not reached it at the earlier poll', 115, LEARNED, { notBefore: 105, by: 110 }],
    ['never widens', 111, { proven: { notBefore: 108, by: 110 } }, { notBefore: 108, by: 110 }],
    ['is unchanged if the host was slower', 120, LEARNED, LEARNED.proven],
  ])('%s', (_, age, timings, proven) => {
    const drained = { notBefore: 1, by: 2 };
    const { clock } = paced(
      [{ type: 'reached', milestone: 'proven', since: ago(age) }],
      learned({ ...timings, drained }),
    );
    expect(clock).toMatchObject({ polledAt: NOW, timings: { proven, drained } });
  });
});

describe('the next survey', () => {
  const between = { snapshot: { survey: false }, clock: { surveyAt: ago(-9) } };
  it.each([
    ['comes 14 seconds after the last', [wakeIn(1)], {}, 14],
    ['is not put off by the polls between', [], between, 9],
    ['comes sooner if a rule wants it', [surveyIn(3), surveyIn(20)], between, 3],
  ])('%s', (_, effects, given, seconds) => expect(paced(effects, given).clock.surveyAt).toBe(ago(-seconds)));

  it("keeps a large fleet within ECS's rate", () => {
    const context = contextFor(booting);
    expect(pace({ ...context, hosts: Array(900).fill(context.hosts[0]) }, []).clock.surveyAt).toBe(ago(-20));
  });
});
