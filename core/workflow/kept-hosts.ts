// A `terminate` step is a user's own command, function or task that runs for a departing host. It may hand the host's
// data over, so while the step fails, the termination hook keeps the host. After each poll of a rollout, this tells
// people of such hosts, and how to let them go.
import { HOOK_NAMES } from '../model/hooks.ts';
import type { Alert } from '../model/notice.ts';
import { quoteLines } from '../rollout/diagnosis/quote.ts';
import { keptOf } from '../rollout/state/host.ts';
import type { Run } from './documents/runs.ts';

/**
 * One alert for each `terminate` step that failed between `before` and `after`, the refresh's stored state around one
 * poll. The alert's deduplication key is the host's ID, so a host is announced once, and a later failure only makes up
 * for an alert that was lost.
 */
export function keptHostAlerts(before: Run, after: Run, region: string): Alert[] {
  const fleet = after.fleet.name;
  return Object.values(after.progress?.hosts ?? {}).flatMap((host): Alert[] => {
    const kept = keptOf(host);
    const earlier = before.progress?.hosts[host.id];
    if (!kept || kept.failures === (earlier && keptOf(earlier)?.failures)) return [];
    const release = [
      `aws autoscaling complete-lifecycle-action --region ${region} --auto-scaling-group-name ${shellWord(host.group)}`,
      `--lifecycle-hook-name ${HOOK_NAMES.terminate} --instance-id ${host.id} --lifecycle-action-result CONTINUE`,
    ];
    const message = [
      `${host.id} ${kept.failure.symptom}.${quoteLines(kept.failure.output, 3)}`,
      'It is kept while the step is tried again, for up to 48 hours, and the refresh replaces no more hosts.',
      `A cancel or rollback of ${fleet} lets it go. To let it go and continue the refresh, run:`,
      release.join(' '),
    ];
    return [{ type: 'alert', fleet, code: 'host-kept', key: host.id, runId: after.id, message: message.join('\n') }];
  });
}

/** A group's name may hold spaces and quotes. */
function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
