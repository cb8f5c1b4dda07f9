// Writes a rollout's messages for people: what a refresh waits for, why it went back, and what its control showed.
import { formatDuration } from '../../config/duration.ts';
import { abridgedList } from '../../config/wording.ts';
import type { Cause, Control } from '../../model/record.ts';
import type { Crash } from '../../orchestrators/types.ts';
import type { Requirement } from '../state/rollout.ts';
import { quoteLines } from './quote.ts';

const NO_BLAME = 'This does not show that the AMI is broken.';

/** The end of a sentence that begins "It is waiting for". */
export function describeRequirement(requirement: Requirement): string {
  switch (requirement.of) {
    case 'cluster-read':
      return "a complete list of the cluster's instances and tasks";
    case 'host-health':
      return `the health of ${requirement.host}`;
    case 'replacement':
      return `a replacement for ${requirement.host}`;
    case 'outlive':
      return `another new instance to stay healthy for longer than ${requirement.host} did`;
    case 'service':
      return `a task of ${requirement.service} to stay healthy on a new instance for ${formatDuration(requirement.seconds)}`;
    case 'no-crash':
      return `tasks of ${requirement.service} to stop crashing`;
    case 'movable':
      return `the minimumHealthyPercent and maximumPercent of ${requirement.service} to let ECS move one of its tasks`;
    case 'alarm-data':
      return `data for the alarm ${requirement.alarm}`;
  }
}

/** `lastCrash` is ECS's reason for the latest crash of the service that was waited for. */
export function explainTimeout(waitingFor: Requirement | string, seconds: number, lastCrash?: string): Cause {
  const what = typeof waitingFor === 'string' ? waitingFor : describeRequirement(waitingFor);
  return {
    code: typeof waitingFor === 'string' ? 'service-error' : timeoutCodeOf(waitingFor),
    message: `The refresh waited ${formatDuration(seconds)} for ${what}.${quoteLines(lastCrash, 2)}\n${NO_BLAME}`,
  };
}

function timeoutCodeOf(requirement: Requirement): Cause['code'] {
  if (requirement.of === 'movable') return 'drain-timeout';
  return 'service' in requirement ? 'tasks-failing' : 'service-error';
}

/** `reason` is CloudWatch's, and unset for an alarm that no longer exists. */
export function explainAlarm(name: string, alarm: { reason?: string } | undefined): Cause {
  const message = alarm
    ? `The alarm ${name} went off.${quoteLines(alarm.reason, 2)}\nCheck whether the new instances caused it.`
    : `The alarm ${name} no longer exists. Create it again, or take it out of rollout.alarms.`;
  return { code: 'alarm', message };
}

/** For crashes on new hosts of a task definition that has not run long enough on old hosts to compare the two. */
export function explainUncomparedCrashes({ service, reason }: Crash): Cause {
  const happened = `Tasks of the service ${service} keep crashing on the new instances.`;
  const next =
    'Its present task definition has not run for as long on an old instance during this refresh, so the cause may be ' +
    "the change or the service. Read the stopped tasks' logs.";
  return { code: 'tasks-failing', message: `${happened}${quoteLines(reason, 2)}\n${next}` };
}

/** For services that the trial could not move onto a new host. `events` are their latest ECS service events. */
export function explainUntried(services: string[], events: string[]): Cause {
  if (services.length === 0) {
    const message = 'The old instances run no service, and the trial is required.';
    return { code: 'untried', message: `${message}\nStart a service, or set rollout.trial.required to false.` };
  }
  const happened = `No task of ${abridgedList(services)} could be brought onto a new instance, so the change cannot be proven.`;
  const next =
    "Check the placement of those tasks, and the room on the cluster's other instances. To roll without that proof, " +
    'list the service in rollout.trial.except, or set rollout.trial.required to false.';
  return { code: 'untried', message: `${happened}${quoteLines(events.join('\n'), 4)}\n${NO_BLAME} ${next}` };
}

export function explainControl({ result, instanceId }: Control, group: string, isBlamed: boolean): string {
  switch (result) {
    case 'passed':
      return `The old version passed the same check on the fresh instance ${instanceId}, so the change is quarantined.`;
    case 'failed':
      return (
        `The old version failed in the same way, on ${instanceId}, so the change is not quarantined. ` +
        `Until the cause is gone, ${group} may be unable to launch a working instance on either version.`
      );
    case 'unavailable':
      return `The change is ${isBlamed ? 'quarantined, but that is unconfirmed' : 'not quarantined'}: no fresh instance of the old version could be put through the same check.`;
  }
}
