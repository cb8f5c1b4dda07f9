// Explains why each failed host failed, from its console output and EC2's reason for stopping it. A failure counts
// against the change only after this, because it may turn out that a Spot reclaim or a person ended the host.

import { failedHealthCheck } from '../../analysis/checks/health.ts';
import { ageOf, type Rule } from '../../context.ts';
import { diagnoseHost } from '../../diagnosis/diagnose.ts';
import { setHost, wakeIn } from '../../effects.ts';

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
    // EC2 gives Auto Scaling's own terminations the same reason as a person's.
    const wasReplacedAsUnhealthy = failedHealthCheck(host) && diagnostics?.interruption?.by === 'request';
    const found =
      diagnostics?.interruption && !wasReplacedAsUnhealthy
        ? {
            fault: 'outside' as const,
            diagnosis: `${id} was taken away by EC2, which says nothing of its AMI.\n  > ${diagnostics.interruption.message}`,
          }
        : { diagnosis: diagnoseHost(id, failure, diagnostics?.console ?? '') };
    return [setHost({ ...host, failure: { ...failure, output: undefined, ...found } })];
  });
