// A drain may stop a task before its replacement is placed, so a trial can leave a service short of tasks. This finds
// such services, so that the refresh can go back if the shortage lasts.

import { formatDuration } from '../../../config/duration.ts';
import { abridgedList } from '../../../config/wording.ts';
import { healthyTasks } from '../../analysis/services/landing.ts';
import { type ServiceStatistics, statisticsOf } from '../../analysis/services/statistics.ts';
import type { Context } from '../../context.ts';
import { quoteLines } from '../../diagnosis/quote.ts';
import { type Effect, rollBack } from '../../effects.ts';
import type { Trial } from '../../state/rollout.ts';

/**
 * The services that have fewer healthy tasks than before the trial, and have not yet passed on a new host. One with a
 * task starting, of a revision that ran on an old host (a `trusted` one), is left out: if that task never starts, its
 * host fails.
 */
export function shortServices(context: Context, { healthy: before = [] }: Trial): ServiceStatistics[] {
  const [had, has] = [new Map(before), healthyTasks(context)];
  return statisticsOf(context).filter(({ record, service, launched }) => {
    // `record` is what the rollout has stored of the service, and `launched` are its tasks on the new hosts.
    const isShort = (has?.get(record.name) ?? 0) < Math.min(service?.desired ?? 0, had.get(record.name) ?? 0);
    const isStarting = launched.some(
      ({ task }) => task.state.is === 'starting' && record.trusted.includes(task.revision),
    );
    return isShort && !record.hasPassed && !isStarting;
  });
}

/** Rolls the refresh back because these services have been short of tasks for `seconds`. The AMI is not blamed. */
export function giveUpOn(short: ServiceStatistics[], seconds: number): Effect {
  const names = abridgedList(short.map(({ record }) => record.name));
  const crash = short.flatMap(({ crashes }) => crashes).at(-1);
  const happened = `The trial stopped tasks of the service ${names}, and no new instance ran them within ${formatDuration(seconds)}.`;
  const evidence = crash?.reason ?? short.flatMap(({ service }) => service?.event ?? []).join('\n');
  const next =
    "Check the service's latest deployment, its placement constraints and ports, and what it needs of an instance.";
  return rollBack(crash ? 'tasks-failing' : 'drain-timeout', `${happened}${quoteLines(evidence, 4)}\n${next}`);
}
