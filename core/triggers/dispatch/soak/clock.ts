// Applies a health check's result to the fleet's ledger, its stored list of AMIs, whose `watch` is what one check
// leaves for the next. The soak is the time for which the fleet must stay healthy before later fleets take its AMI, so
// a failure restarts it. An unproven AMI earns its proof, the entry that it is proven, once the fleet's workload has
// run well for long enough.
import { type ImageProof, type Ledger, SERVICE } from '../../../workflow/documents/ledger.ts';
import { withProof } from '../../../workflow/ledger/facts.ts';
import type { Health, SoakAssessment } from './assess.ts';

/** How long the workload must run well to prove an AMI. A refresh watches its new hosts for as long, by default. */
const PROVING_MS = 15 * 60_000;

export function withAssessment(ledger: Ledger, { health, watch }: SoakAssessment, now: number): Ledger {
  const { imageId } = watch;
  if (ledger.proofs.some((proof) => proof.imageId === imageId)) {
    const proofs = ledger.proofs.map((proof) => (proof.imageId === imageId ? advanceSoak(proof, health, now) : proof));
    return { ...ledger, watch, proofs };
  }
  if (health.is === 'inconclusive') return { ...ledger, watch };
  const workingSince = health.is === 'healthy' && health.isWorking ? (watch.workingSince ?? now) : undefined;
  const watched = { ...ledger, watch: { ...watch, workingSince } };
  if (workingSince === undefined || now - workingSince < PROVING_MS) return watched;
  return withProof(watched, { imageId, source: 'watch', at: now, by: SERVICE, reason: "the fleet's work ran well" });
}

/**
 * A proof with a `hold` does not count for later fleets. The soak runs from `soakingSince`: a failure restarts it, and
 * an inconclusive check does not.
 */
function advanceSoak(proof: ImageProof, health: Health, now: number): ImageProof {
  const hasFailed = proof.hold?.is === 'failed';
  switch (health.is) {
    case 'failed':
      return { ...proof, soakingSince: now, hold: { is: 'failed', why: health.why } };
    case 'inconclusive':
      return hasFailed ? proof : { ...proof, hold: { is: 'inconclusive', why: health.why } };
    case 'healthy':
      return { ...proof, soakingSince: hasFailed ? now : proof.soakingSince, hold: undefined };
  }
}
