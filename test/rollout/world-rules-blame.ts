// Invariant 8: a change is quarantined only where the old version does better, and otherwise gets another try.
import assert from 'node:assert/strict';
import type { RefreshRecord } from '../../core/model/record.ts';
import { HOUR, MINUTE, OLD_AMI } from '../support/scenario.ts';
import { outcomeOf } from '../support/story.ts';
import type { Facts } from './world-facts.ts';

/** An alarm is the team's own verdict, and fit is a comparison already. */
const NEED_NO_CONTROL = ['alarm', 'host-unfit'];

/** The dispatcher looks every five minutes, and a look can fail. */
const DISPATCH_SLACK_SECONDS = 15 * MINUTE;

/** Something in the world can make a fresh host of the old AMI fail too. */
function mayFailOnOldAmi({ has, flaw }: Facts): boolean {
  const hitsTasks = flaw !== undefined && flaw.shows !== 'at the gate';
  return (
    has('an outage of both AMIs', 'a shortage of capacity') || (hitsTasks && has('a flaky service', 'a broken deploy'))
  );
}

/**
 * No extra host is launched for a fleet with batch steps or a minimum under 100. A host from a warm pool is no control,
 * and no task that must stop first is moved for one.
 */
function mayLaunchAControl({ draw, fleet, flaw, groups }: Facts): boolean {
  const hasBatchSteps = draw.steps === 'batch' && fleet.name === 'shop';
  const hasWarmPool = groups.some((group) => group.WarmPoolConfiguration);
  const needsAStop = draw.work.stopsFirst && flaw?.fault.kind.startsWith('tasks-');
  return !hasBatchSteps && !hasWarmPool && !needsAStop && (draw.rollout.minHealthyPercentage ?? 100) === 100;
}

export function blamesNoGoodAmi(facts: Facts): void {
  const { draw, flaw, victims, quarantine, did, has } = facts;
  if (!quarantine || did('sets off the alarm')) return;
  // Only a control can tell an outage from a broken AMI, and without one the change is quarantined. Stopping the
  // execution also stops its control.
  if (has('an outage of both AMIs') && (!mayLaunchAControl(facts) || draw.stops)) return;
  const hasStruck = flaw !== undefined && (victims.length > 0 || flaw.fault.kind === 'launch-fails');
  assert.ok(hasStruck, `a good AMI is quarantined for ${quarantine}`);
  const isOneUnluckyHost = flaw.shows === 'at the gate' && draw.flaw?.launches?.length === 1;
  assert.ok(!isOneUnluckyHost, `one failed host got the AMI quarantined for ${quarantine}`);
}

export function blamesABrokenAmi(facts: Facts): void {
  const { last, flaw, isBroken, isTry, quarantine } = facts;
  // A launch that fails leaves no host to compare with the old ones.
  if (!isBroken || isTry || flaw?.fault.kind === 'launch-fails' || mayFailOnOldAmi(facts)) return;
  const isShownBroken = flaw?.causes.includes(last?.cause?.code ?? '');
  assert.ok(quarantine || !isShownBroken, `it is not quarantined after ${last?.cause?.code}`);
}

/** The record's account of the control must be what the timeline shows. */
export function blamesAgainstAControl(facts: Facts): void {
  const { draw, tries, instances, secondOf } = facts;
  const nothingPreventsOne =
    mayLaunchAControl(facts) && facts.isUndisturbed && draw.hazards.length === 0 && !draw.stops;
  for (const { control, quarantined, cause, outcome, startedAt, endedAt } of tries) {
    if (quarantined && outcome === 'rolled-back' && !NEED_NO_CONTROL.includes(cause?.code ?? ''))
      assert.ok(control, `it is quarantined for ${cause?.code} with no word of a control`);
    if (!control) continue;
    if (control.result === 'unavailable') assert.ok(!nothingPreventsOne, 'no control ran, though one could be had');
    if (control.result === 'failed') {
      assert.ok(mayFailOnOldAmi(facts), 'the control is said to have failed, and nothing is wrong with the old AMI');
      assert.ok(!quarantined, 'it is quarantined, though the control failed too');
    }
    if (control.result !== 'passed') continue;
    const launch = instances.find(({ id }) => id === control.instanceId);
    const isFresh = launch && launch.at >= secondOf(startedAt) && launch.at <= secondOf(endedAt);
    assert.ok(
      isFresh && launch.imageId === OLD_AMI,
      `the control ${control.instanceId} is no fresh host of the old AMI`,
    );
    assert.ok(!launch.state.startsWith('Warmed'), `the control ${control.instanceId} came from the warm pool`);
  }
}

function mayBeRepeated({ outcome, cause, control, quarantined, trialOnly }: RefreshRecord): boolean {
  const wentBack = outcome === 'rolled-back' || (outcome === 'failed' && control?.result === 'failed');
  return wentBack && !quarantined && !trialOnly && cause?.code !== 'gate-bypassed';
}

export function triesAgainByTheRules({ draw, trace, fleet, tries, secondOf, isTry, deed }: Facts): void {
  for (const [index, record] of tries.entries()) {
    const next = tries[index + 1];
    const dueAt = secondOf(record.endedAt) + HOUR * 2 ** index;
    if (next) {
      assert.ok(mayBeRepeated(record), `the AMI was tried again after ${outcomeOf(record)}`);
      assert.ok(secondOf(next.startedAt) >= dueAt - 1, `try ${index + 2} began before second ${Math.round(dueAt)}`);
      continue;
    }
    // Only the first retry is owed whatever the try cost. A stop ends the retries, and a person can leave the group unfit.
    const isStopped = draw.stops !== undefined && fleet.name === 'shop';
    const isOwed = index === 0 && mayBeRepeated(record) && !isTry && !isStopped && !deed;
    const wasRefused = trace.refreshes.some(
      (each) => each.fleet === fleet.name && secondOf(each.startedAt) >= dueAt - 1,
    );
    const isOverdue = trace.extras.seconds > dueAt + DISPATCH_SLACK_SECONDS && !wasRefused;
    assert.ok(!isOwed || !isOverdue, `it was not tried again after ${outcomeOf(record)}`);
  }
}
