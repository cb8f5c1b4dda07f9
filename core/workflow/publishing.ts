// Decides whether a refresh that has succeeded writes its AMI to the fleet's `publish` parameter in SSM. Other tools
// launch from that parameter, so the AMI must be proven, and neither quarantined nor withdrawn (taken back without
// blame). The fleet's ledger stores both, and `bans` are the quarantines that a person has set for every fleet.
import { readParameters } from '../aws/parameters.ts';
import { whyUnproven } from '../rollout/summary.ts';
import { readBans, readLedger } from './documents/fleet-state.ts';
import { type Run, readSignals } from './documents/runs.ts';
import { successClearsImage, withSuccess } from './ledger/facts.ts';
import { restrictionOnImage } from './ledger/standing.ts';
import type { ServiceConnection } from './service.ts';

export async function mayPublish(
  { aws, table }: ServiceConnection,
  run: Run,
  parameter: string,
  imageId: string,
): Promise<boolean> {
  const [stored, bans, { cancel }] = await Promise.all([
    readLedger(table, run.fleet.name),
    readBans(table),
    readSignals(table, run.id),
  ]);
  // The success is written to the ledger only in the next steps, so the quarantines that it will end are ended here
  // too.
  const ledger = successClearsImage(stored, run.request, imageId) ? withSuccess(stored, { imageId }) : stored;
  // A ban, a withdrawal or a request to roll back may have come too late to stop the rollout.
  if (cancel?.rollback || restrictionOnImage(ledger, bans, imageId)) return false;
  if (!whyUnproven(run.progress, run.fleet)) return true;
  if (!run.request.rollback) return false;
  // The rollback of a fleet that is scaled to zero proves nothing, but the AMI that it left must not stay published.
  const published = (await readParameters(aws, [parameter])).get(parameter)?.value ?? '';
  return restrictionOnImage(ledger, bans, published) !== undefined || published === run.plan?.previousImageId;
}
