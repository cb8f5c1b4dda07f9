// One round of the fail-safe. When polls keep failing, it stops the refresh and removes the lifecycle hooks, so that
// the groups can scale again. It uses neither the table nor any Lambda function. Every step reads before it writes, so
// the parent can repeat rounds until polls work again.
import { Choice, Condition, type IChainable, Pass, Result, Wait, WaitTime } from 'aws-cdk-lib/aws-stepfunctions';
import { Duration } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { HOOK_NAMES, type Hook } from '../../core/model/hooks.ts';
import { call, forEach, ITEM, isTrue } from './calls.ts';
import {
  cancelOurRefresh,
  type EssentialCall,
  GROUP,
  HOST,
  pointBack,
  readGroup,
  undoTemporaryChanges,
} from './group.ts';
import { BUSY, settleHeldHost, tendLeavingHost } from './hosts.ts';

/**
 * How long to wait after pointing the group back. A host that was launched just before must reach the launch hook while
 * that still exists, or it would enter service unchecked.
 */
const SETTLE_SECONDS = 60;
/** Held hosts get this many rounds to drain. They are then abandoned, and finish draining on the termination hook. */
const DRAIN_ROUNDS = 8;

/** What a group's round returns while its launch hook waits for held hosts to drain. */
const DRAINING = 'draining';

/**
 * Takes `{ groups: FailSafeGroupPlan[], round }`. Returns `{ isDraining, groups }`, with how far each group has got.
 */
export function failSafeDefinition(scope: Construct): IChainable {
  const eachGroup = { 'plan.$': ITEM, 'round.$': '$.round' };
  return forEach(scope, 'EachGroup', '$.groups', eachGroup, releaseGroup(scope), '$.groups').next(
    Pass.jsonPath(scope, 'Report', {
      parameters: { 'isDraining.$': `States.ArrayContains($.groups, '${DRAINING}')`, 'groups.$': '$.groups' },
    }),
  );
}

function releaseGroup(scope: Construct): IChainable {
  const report = (name: string, text: string): Pass => Pass.jsonPath(scope, name, { result: Result.fromString(text) });
  const failed = report('RoundFailed', 'a call failed');
  const essential: EssentialCall = (name, operation, parameters, resultPath) =>
    call(scope, name, operation, parameters, { resultPath }).addCatch(failed, { resultPath: '$.error' });
  const deleteHook = (name: string, hook: Hook): ReturnType<EssentialCall> =>
    essential(name, 'autoscaling:deleteLifecycleHook', { ...GROUP, LifecycleHookName: HOOK_NAMES[hook] });
  const hooksOff = report('HooksOff', 'both hooks are off');
  const launchHookOff = report('LaunchHookOff', 'the launch hook is off');

  const settleHeld = forEach(
    scope,
    'SettleHeldHosts',
    '$.live.held',
    { ...HOST, 'isAdmitted.$': `States.ArrayContains($.plan.admit, ${ITEM})` },
    settleHeldHost(scope),
    '$.heldHosts',
  );
  const countBusy = Pass.jsonPath(scope, 'CountBusyHosts', {
    parameters: { 'areBusy.$': `States.ArrayContains($.heldHosts, '${BUSY}')` },
    resultPath: '$.heldHosts',
  });
  const isDraining = Condition.and(isTrue('$.heldHosts.areBusy'), Condition.numberLessThan('$.round', DRAIN_ROUNDS));
  const openGate = Choice.jsonPath(scope, 'HeldHostsDrained?')
    .when(isDraining, report('StillDraining', DRAINING))
    .otherwise(deleteHook('DeleteLaunchHook', 'launch').next(launchHookOff));

  const hasLaunchHook = Condition.isPresent('$.hooks.launch[0]');
  const mayHaveLeavingHosts = Condition.or(
    ...['leaving[0]', 'aboutToLeave[0]', 'isRecalled'].map((field) => Condition.isPresent(`$.live.${field}`)),
  );
  const tendHosts = forEach(
    scope,
    'TendLeavingHosts',
    '$.live.leaving',
    { ...HOST, 'owesSteps.$': '$.plan.hasTerminateSteps' },
    tendLeavingHost(scope),
  ).next(
    Choice.jsonPath(scope, 'WhichHookIsNext?')
      .when(hasLaunchHook, settleHeld.next(countBusy).next(openGate))
      .when(mayHaveLeavingHosts, launchHookOff)
      .otherwise(deleteHook('DeleteTerminationHook', 'terminate').next(hooksOff)),
  );
  const readHosts = readGroup(scope, 'ReadHosts', failed, tendHosts);

  // The launch hook is removed only after the refresh is cancelled and the group points at the old version. Otherwise
  // the new version would spread unchecked.
  const settle = Wait.jsonPath(scope, 'LetLaunchesArrive', {
    time: WaitTime.duration(Duration.seconds(SETTLE_SECONDS)),
  });
  const goBack = pointBack(scope, essential, undoTemporaryChanges(scope, settle.next(readHosts)));
  const stop = cancelOurRefresh(scope, essential, readGroup(scope, 'ReadGroup', failed, goBack));

  const named = (hook: Hook): string => `$.LifecycleHooks[?(@.LifecycleHookName == '${HOOK_NAMES[hook]}')]`;
  const readHooks = call(scope, 'ReadHooks', 'autoscaling:describeLifecycleHooks', GROUP, {
    resultPath: '$.hooks',
    resultSelector: { 'launch.$': named('launch'), 'terminate.$': named('terminate') },
  }).addCatch(failed, { resultPath: '$.error' });
  return readHooks.next(
    Choice.jsonPath(scope, 'WhichHooksAreOn?')
      .when(hasLaunchHook, stop)
      .when(Condition.isPresent('$.hooks.terminate[0]'), readHosts)
      .otherwise(hooksOff),
  );
}
