// Acts on what the checks find: fails the hosts whose tasks fail, and rolls the refresh back when the change has
// failed. It also decides whether the change is blamed (`blamesImage`), which quarantines it unless a control shows
// that the old version fails too.

import { ifKnown } from '../../../model/read.ts';
import type { Crash } from '../../../orchestrators/types.ts';
import { type Assessment, assess } from '../../analysis/assess.ts';
import { findTaskFailures } from '../../analysis/checks/service-health.ts';
import { alikeIn, type FailedHost, failedAmong, failureOfWayBack } from '../../analysis/failures.ts';
import { hasPassed } from '../../analysis/passing.ts';
import type { Context, Rule } from '../../context.ts';
import { summarize } from '../../diagnosis/diagnose.ts';
import { explainAlarm, explainUncomparedCrashes } from '../../diagnosis/explain.ts';
import { type Effect, goBack, setHost, setRollout } from '../../effects.ts';
import type { FailedCheck, Verdict } from '../../state/rollout.ts';
import { failHost } from '../host/prove.ts';

export const failHostsForTasks: Rule = (context) => {
  const failures = findTaskFailures(context);
  if (failures.length === 0) return [];
  // What a service showed on a host that has failed it proves nothing.
  const { evidence } = context.rollout;
  const reopened = failures.flatMap(({ host, failure }) => (host.side === 'new' && failure.services) || []);
  const services = evidence.services.map((record) =>
    reopened.includes(record.name) ? { ...record, healthySeconds: 0, hasPassed: false } : record,
  );
  const updates = failures.map(({ host, failure }) => failHost(host, failure, context.now));
  return [
    setRollout({ evidence: { ...evidence, services } }),
    ...updates.flatMap(({ host, effects }) => [setHost(host), ...effects]),
  ];
};

export const stopOnFailure: Rule = (context) => {
  const { phase } = context.rollout;
  // The rollback is already under way. If hosts of the old version fail too, it has to give up.
  if (phase.is === 'returning') {
    const host = failureOfWayBack(context, phase.group);
    return host ? goBackFor(context, host, [], { blamesImage: host.failure.fault === undefined }) : [];
  }
  const assessment = assess(context);
  if (assessment.is !== 'failed') return [];
  if (assessment.check === 'uncompared-crashes') return [stopForUncomparedCrashes(context, assessment.lastCrash)];
  return stop(context, assessment);
};

/**
 * For crashes of a task definition revision that has not run long enough on old hosts to compare. The change is not
 * blamed yet. The control must first run the very revision that crashed, and for longer.
 */
function stopForUncomparedCrashes({ rollout, config, now }: Context, crash: Crash): Effect {
  const failedCheck: FailedCheck = {
    check: 'tasks',
    code: 'tasks-failing',
    group: rollout.hosts[crash.host]?.group ?? '',
    at: now,
    afterSeconds: crash.ranFor,
    services: [crash.service],
    revision: crash.revision,
    failedShare: 1,
  };
  return goBack(explainUncomparedCrashes(crash), config.isRollback ? {} : { failedCheck });
}

/** Goes back for a failed check. `subject` is the alarm or host that failed it, and `hosts` are the failed hosts. */
function stop(context: Context, { check, subject, hosts }: Extract<Assessment, { subject: string }>): Effect[] {
  const { rollout, config, snapshot } = context;
  if (check === 'alarms') {
    const alarm = ifKnown(snapshot.alarms)?.get(subject);
    return [goBack(explainAlarm(subject, alarm), { blamesImage: alarm !== undefined && rollout.evidence.hostProven })];
  }
  const host = rollout.hosts[subject] as FailedHost;
  // `fault` is set if the host is not to blame, as when one of our own calls failed.
  const blamesImage = host.failure.fault === undefined;
  // No control is needed for the `fit` check, which compares the host's resources and attributes with the old hosts',
  // or in a rollback, which quarantines nothing.
  const needsControl = blamesImage && check !== 'fit' && !config.isRollback;
  const others = hosts.filter((id) => id !== subject);
  return goBackFor(context, host, others, {
    blamesImage,
    failedCheck: needsControl ? failedCheckOf(context, host) : undefined,
  });
}

/** Goes back because of a failed host. The cause names every failed host, so the warnings about each are dropped. */
function goBackFor({ rollout }: Context, { failure }: FailedHost, others: string[], more: Partial<Verdict>): Effect[] {
  const warnings = rollout.warnings.filter(({ code }) => code !== 'instance-failed');
  const cause = { code: failure.code, message: summarize(failure.diagnosis ?? '', others) };
  return [setRollout({ warnings }), goBack(cause, more)];
}

/** What the control must be tested for, and the share of the group's new hosts that failed it. */
function failedCheckOf(context: Context, host: FailedHost): FailedCheck {
  const { group, failure } = host;
  const hosts = Object.values(context.rollout.hosts).filter((each) => each.side === 'new' && each.group === group);
  const failures = alikeIn(failedAmong(hosts), host).map((each) => each.failure);
  const passes = hosts.filter((each) => hasPassed(context, each, failure)).length;
  return {
    check: failure.check,
    code: failure.code,
    group,
    at: context.now,
    afterSeconds: failure.afterSeconds,
    services: failure.services,
    failedShare: failures.length / (failures.length + passes),
  };
}
