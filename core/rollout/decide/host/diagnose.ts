// Explains why each failed host failed, from its console output and EC2's reason for stopping it. A failure counts
// against the change only after this, because it may turn out that a Spot reclaim or a person ended the host.

import { failedHealthCheck } from '../../analysis/checks/health.ts';
import { ageOf, type Rule } from '../../context.ts';
import { diagnoseHost } from '../../diagnosis/diagnose.ts';
import { setHost, wakeIn } from '../../effects.ts';
import type { Diagnostics } from '../../snapshot.ts';
import { type Failure, type Host, hasLeft } from '../../state/host.ts';

/** A failure waits this long for its diagnostics. They only explain it, so they must not delay a rollback for long. */
const DIAGNOSTICS_WITHIN_SECONDS = 60;

/**
 * Writes each failed host's diagnosis. The host is kept until then, since its console output goes soon after it does.
 */
export const diagnose: Rule = (context) =>
  Object.values(context.rollout.hosts).flatMap((host) => {
    const { id, failure } = host;
    if (!failure || failure.diagnosis !== undefined) return [];
    const diagnostics = context.snapshot.diagnostics.get(id);
    if (!diagnostics && ageOf(context, failure.at) < DIAGNOSTICS_WITHIN_SECONDS) return [wakeIn(1)];
    return [
      setHost({ ...host, failure: { ...failure, output: undefined, ...findingsOf(host, failure, diagnostics) } }),
    ];
  });

/**
 * The message for people. `fault` is set if the host is not to blame: `outside` if EC2 or a person ended it, and `ours`
 * if a call of this service failed.
 */
function findingsOf(host: Host, failure: Failure, diagnostics?: Diagnostics): Pick<Failure, 'diagnosis' | 'fault'> {
  const { id } = host;
  const { interruption, console = '' } = diagnostics ?? {};
  // EC2 gives Auto Scaling's own terminations the same reason as a person's.
  if (interruption && !(failedHealthCheck(host) && interruption.by === 'request'))
    return {
      fault: 'outside',
      diagnosis: `${id} was taken away by EC2, which says nothing of its AMI.\n  > ${interruption.message}`,
    };
  // Only EC2 can tell a Spot interruption from a host that died. If it cannot be asked about a host that has gone
  // unexplained, the refresh stops without blaming the change.
  const isUnexplained = hasLeft(host) && host.times.rejected === undefined && !failedHealthCheck(host);
  if (diagnostics || !isUnexplained) return { diagnosis: diagnoseHost(id, failure, console) };
  const symptom = `${failure.symptom}, and EC2 did not answer whether it was a Spot interruption`;
  return { fault: 'ours', diagnosis: diagnoseHost(id, { ...failure, symptom, fault: 'ours' }, '') };
}
