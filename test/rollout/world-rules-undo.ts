// Invariants 4 and 7: each change of ours is undone, and other people's stay.
import assert from 'node:assert/strict';
import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import { hooksOf, launchOf } from '../support/invariants.ts';
import { NEW_AMI } from '../support/scenario.ts';
import type { Facts } from './world-facts.ts';
import { THEIR_TEMPLATE } from './world-meddling.ts';
import { batchOf } from './world-times.ts';

const templateOf = (group: Partial<AutoScalingGroup>) =>
  group.LaunchTemplate ?? group.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;

/** Auto Scaling has no conditional write, so a change between a poll's read and its write is lost. */
function wasRaced({ draw, trace, deed }: Facts, operation: string): boolean {
  const poll = draw.hazards.length > 0 ? 60 : 2;
  const since = deed?.at ?? Number.POSITIVE_INFINITY;
  return trace
    .rows('write')
    .some((row) => row.operation === `autoscaling:${operation}` && row.at >= since && row.at <= since + poll);
}

function settingsOf(group: Partial<AutoScalingGroup>): string {
  const { MinSize, MaxSize, SuspendedProcesses = [], NewInstancesProtectedFromScaleIn = false } = group;
  const { LaunchTemplate, InstancesDistribution } = group.MixedInstancesPolicy ?? {};
  const types = LaunchTemplate?.Overrides?.map(({ InstanceType }) => InstanceType ?? 'by requirements');
  const onDemand = InstancesDistribution?.OnDemandBaseCapacity;
  return JSON.stringify({ MinSize, MaxSize, SuspendedProcesses, NewInstancesProtectedFromScaleIn, types, onDemand });
}

export function leavesNothingOfItsOwn(facts: Facts): void {
  const { draw, trace, groups, deed, did } = facts;
  assert.ok(`${hooksOf(trace.after)}` === `${hooksOf(trace.before)}`, `the hooks are now: ${hooksOf(trace.after)}`);
  // ECS goes on listing a host that terminated while its agent was away. A poll deregisters it first. The fail-safe cannot.
  const isTerminated = (id?: string) => facts.instances.some((row) => row.id === id && row.state === 'Terminated');
  const draining = trace.after.containerInstances.find(
    ({ status, ec2InstanceId }) => status === 'DRAINING' && !(draw.outage && isTerminated(ec2InstanceId)),
  );
  assert.ok(!draining, `${draining?.ec2InstanceId} is left draining`);
  assert.ok(!facts.isLocked, 'its lock is still held');

  for (const start of groups) {
    const name = start.AutoScalingGroupName;
    const end = trace.group(name);
    const theirs = deed?.group.AutoScalingGroupName === name ? deed : undefined;
    const [found, wanted] = [settingsOf(end), settingsOf({ ...start, ...theirs?.set })];
    const isLost = theirs?.set && wasRaced(facts, 'UpdateAutoScalingGroup') && found === settingsOf(start);
    assert.ok(found === wanted || isLost, `${name} should have ${wanted}, and has ${found}`);

    // A canary or a control may raise the desired capacity for a while.
    const isResized =
      draw.work.scalingTarget || theirs?.name.startsWith('scales') || theirs?.name === 'changes MaxSize';
    assert.ok(
      isResized || end.DesiredCapacity === start.DesiredCapacity,
      `${name} is left at ${end.DesiredCapacity} hosts`,
    );

    for (const { InstanceId, LifecycleState = '', ProtectedFromScaleIn = false } of end.Instances ?? []) {
      assert.ok(!/Pending|Terminating(?!:Proceed)/.test(LifecycleState), `${InstanceId} is left in ${LifecycleState}`);
      // ECS sets and lifts protection as it likes, and Auto Scaling sets it on what it launches.
      const isNewer = !theirs?.group.Instances?.some(
        (each) => each.InstanceId === InstanceId && each.LifecycleState === 'InService',
      );
      if (start.NewInstancesProtectedFromScaleIn || (theirs && did('protects new hosts') && isNewer)) continue;
      const isTheirs = did('protects a host') && theirs?.instanceId === InstanceId;
      if (isTheirs && wasRaced(facts, 'SetInstanceProtection')) continue;
      const problem = ProtectedFromScaleIn ? 'is left protected' : 'has lost its protection';
      assert.ok(ProtectedFromScaleIn === isTheirs, `${InstanceId} ${problem}`);
    }
  }
}

export function leavesTheRightLaunchSetting(facts: Facts): void {
  const { trace, groups, deed, did, last, endedAt } = facts;
  for (const start of groups) {
    const name = start.AutoScalingGroupName;
    const end = trace.group(name);
    const theirs = deed?.group.AutoScalingGroupName === name ? deed : undefined;
    if (theirs && did('points the group at their template')) {
      // Until the group is on the new version, theirs is only what the refresh starts from.
      const [, launched] = launchOf(trace.after, theirs.group);
      const isLater =
        theirs.at > endedAt || launched === NEW_AMI || (theirs.gateWasOn && last?.outcome !== 'succeeded');
      const stays = templateOf(end)?.LaunchTemplateId === THEIR_TEMPLATE.LaunchTemplateId;
      if (isLater && facts.records.length === 1 && !wasRaced(facts, 'UpdateAutoScalingGroup'))
        assert.ok(stays, `${name} was taken off the template that someone else chose`);
      continue;
    }
    // After `failed` the group launches whichever version has hosts that work.
    if (last?.outcome === 'failed') continue;
    const [[version, imageId, userData], before] = [launchOf(trace.after, end), launchOf(trace.before, start)];
    if (last?.outcome !== 'succeeded')
      assert.ok(imageId === before[1] && userData === before[2], `${name} would launch ${imageId}, version ${version}`);
    else if (!theirs || !did('applies the old launch setting again'))
      assert.ok(imageId === NEW_AMI, `${name} would launch ${imageId} after a success`);
    // A group that a failed refresh left on a version number has no alias for the next one to put back.
    const keptItsAlias = before[0]?.startsWith('$') && !facts.records.some(({ outcome }) => outcome === 'failed');
    if (keptItsAlias) assert.ok(version === before[0], `${name} is left on ${version}, not ${before[0]}`);
  }
}

export function letsNoPolicyRunAway({ draw, groups, sizesOf }: Facts): void {
  for (const { AutoScalingGroupName: name, MaxSize } of groups) {
    const most = Math.max(...sizesOf(name));
    assert.ok(
      most <= MaxSize + batchOf(draw, MaxSize),
      `${name} grew to ${most}, past its MaxSize of ${MaxSize} and one surge`,
    );
  }
}

export function leavesOthersAlone(facts: Facts): void {
  const { draw, trace, deed } = facts;
  const denials = trace.extras.denials.filter((message) => message.includes('is not authorized'));
  assert.ok(denials.length === 0, `IAM denied a call: ${denials[0]}`);
  // A cancel names the group, not the refresh.
  const isCancelled = deed?.refreshStatus?.startsWith('Cancel') && !wasRaced(facts, 'CancelInstanceRefresh');
  assert.ok(!isCancelled, "someone else's instance refresh was cancelled");
  if (draw.layout !== 'a stranger in the cluster') return;
  const [start] = trace.before.AutoScalingGroups.filter(
    ({ AutoScalingGroupName }) => AutoScalingGroupName === 'cart-hosts',
  );
  const end = trace.group('cart-hosts');
  const isSame =
    settingsOf(start) === settingsOf(end) && `${launchOf(trace.before, start)}` === `${launchOf(trace.after, end)}`;
  const hasMoved = trace.rows('instance').some(({ group, at }) => group === 'cart-hosts' && at > 0);
  assert.ok(isSame && !hasMoved, 'a group outside the fleet file was changed');
}
