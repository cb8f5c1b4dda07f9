// Before a fleet goes back to an older change, this quarantines or withdraws the change that it is leaving, so that
// fleets which come `after` it do not take that change. Both are entries in the ledger, the fleet's list of what is
// known about each AMI. A withdrawal bars an AMI without blaming it. A "proof" is the entry that says that the fleet
// has run an AMI well, and a "run" is one refresh's stored state.
import { readImages } from '../aws/images.ts';
import type { Plan } from '../model/plan.ts';
import type { RefreshRecord } from '../model/record.ts';
import { readFirstSeen } from './documents/first-seen.ts';
import { readLedger } from './documents/fleet-state.ts';
import { type Fact, type Ledger, type Quarantine, SERVICE } from './documents/ledger.ts';
import { type Run, readRun } from './documents/runs.ts';
import { imagesTaken } from './ledger/attempts.ts';
import { withoutProof, withQuarantine, withWithdrawal } from './ledger/facts.ts';
import { restrictionOnImage } from './ledger/standing.ts';
import { changeLedger } from './promotion.ts';
import type { RefreshService } from './service.ts';

/** The time, author and reason that every ledger entry has. */
function factOf({ request, startedAt }: Run, reason: string): Fact {
  return { at: startedAt, by: request.requestedBy ?? SERVICE, reason: request.reason ?? reason };
}

/**
 * Quarantines the change that a person rolls back: its AMI, or only its versions and user data (`settings`) if the AMI
 * stays the same. This comes first, so that it holds even if the rollback fails. `ordered` means that a person asked.
 */
export async function quarantineUndone(
  service: RefreshService,
  run: Run,
  undone: RefreshRecord,
  backToImageId: string,
): Promise<void> {
  if (undone.kind !== 'refresh' || !undone.imageId) return;
  const { discovery, plan } = (await readRun(service.table, undone.id))?.body ?? {};
  const quarantine: Quarantine = {
    ...factOf(run, `rolled back by ${run.id}`),
    imageId: undone.imageId,
    versions: discovery?.versions,
    userDataDigest: plan?.userDataDigest,
    code: 'ordered',
    scope: undone.imageId === backToImageId ? 'settings' : 'image',
  };
  // A forced refresh changed no setting, so quarantining its settings would quarantine the rollback's own target.
  if (quarantine.scope === 'settings' && undone.changes?.length === 0) return;
  await changeLedger(service, run.fleet.name, (ledger) => withQuarantine(ledger, quarantine));
}

/**
 * When the fleet goes back to an older AMI, withdraws every newer one that it has taken. It may be this run that goes
 * back, or another tool, so recently that the dispatcher, which checks each fleet every five minutes, has not seen it.
 * Returns the creation time of the run's AMI.
 */
export async function withdrawNewerImages(service: RefreshService, run: Run, plan: Plan): Promise<number | undefined> {
  const { aws, table } = service;
  const { imageId, previousImageId = imageId } = plan;
  const taken = imagesTaken(await readLedger(table, run.fleet.name));
  const imageIds = [...new Set([imageId, previousImageId, ...taken])];
  const described = new Map((await readImages(aws, imageIds)).map(({ id, createdAt }) => [id, createdAt]));
  // EC2 does not list a deregistered AMI, so use the date that the dispatcher stored when it first saw the AMI.
  const remembered = described.size < imageIds.length ? (await readFirstSeen(table)).images : {};
  const dateOf = (id: string): number | undefined => described.get(id) ?? remembered[id]?.createdAt;

  const oldest = Math.min(...[imageId, previousImageId].flatMap((id) => dateOf(id) ?? []));
  const isNewer = (id: string): boolean => (dateOf(id) ?? oldest) > oldest;
  const leftBehind = imageIds.filter((id) => id !== imageId && isNewer(id));
  if (leftBehind.length > 0 && !run.request.trialOnly)
    await changeLedger(service, run.fleet.name, (ledger) =>
      leftBehind.reduce((next, id) => withImageLeftBehind(next, run, id), ledger),
    );
  return dateOf(imageId);
}

function withImageLeftBehind(ledger: Ledger, run: Run, imageId: string): Ledger {
  // A fleet with `follow: latest` only loses the proof, because its next template version may name this AMI again, and
  // a refresh will check it then. An AMI that is already quarantined or withdrawn needs no withdrawal.
  if (run.fleet.follow || restrictionOnImage(ledger, {}, imageId)) return withoutProof(ledger, imageId);
  const fact = factOf(run, 'the fleet went back to an older AMI');
  return withWithdrawal(ledger, { ...fact, imageId, cause: 'reverted' });
}
