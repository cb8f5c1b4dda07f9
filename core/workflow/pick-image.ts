// Chooses the AMI at the start of a refresh that names none: the newest that the fleet's image rule offers and its
// ledger allows. The ledger is the fleet's stored list of which AMIs are proven, quarantined or withdrawn (taken back
// without blame).
import { forEachCall } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import { readImages } from '../aws/images.ts';
import { readBuildResult } from '../aws/pipelines.ts';
import { createSourceReader, mostRunImage, readInventory } from '../launch/inventory.ts';
import { type Problem, Refusal } from '../model/errors.ts';
import type { Fleet } from '../model/fleet.ts';
import type { RefreshRequest } from '../model/request.ts';
import { readFleetGroups } from '../planning/discover.ts';
import { type Candidate, readImageCatalog } from '../planning/images/newest.ts';
import { problemOf } from './ask-ledger.ts';
import { EMPTY_LEDGER } from './documents/ledger.ts';
import { type LedgerContext, type Objection, whyNotTake } from './ledger/may-take.ts';
import { restrictionOn } from './ledger/standing.ts';

export interface PickedImage {
  imageId?: string;
  keepImage?: boolean;
  /** Why the newest AMI was not picked. */
  passedOver?: Problem;
}

/** A fleet with `follow` takes the AMI from the launch template versions that another tool makes. */
export function needsPick({ follow }: Fleet, { imageId, keepImage, rollback }: RefreshRequest): boolean {
  return !follow && !imageId && !keepImage && !rollback;
}

/** Returns an empty result if the fleet's image rule offers nothing. The Discover step then refuses, and says why. */
export async function pickImage(
  aws: Aws,
  context: LedgerContext,
  fleet: Fleet,
  request: RefreshRequest,
): Promise<PickedImage> {
  const [newest, ...older] = (await readImageCatalog(aws, [fleet])).candidates(fleet);
  if (!newest) return {};
  // A queued refresh waits for the earlier fleets to prove its AMI, so a missing proof must not narrow the choice here.
  const requester = { ...request, awaitTurn: false };
  const objectionTo = async ({ build, ...candidate }: Candidate): Promise<Objection | undefined> => {
    const result = build ? await readBuildResult(aws, build) : 'passed';
    const tests = result === 'passed' ? undefined : result;
    return whyNotTake(context, fleet, { ...candidate, tests, isPicked: true, isNewImage: true }, requester);
  };
  const objection = await objectionTo(newest);
  const running = objection && (await readRunningImage(aws, fleet));
  if (!objection || !running) return { imageId: newest.imageId };

  const ledger = context.ledgers.get(fleet.name) ?? EMPTY_LEDGER;
  const mayStay = !restrictionOn(ledger, context.bans, { imageId: running.imageId });
  if (mayStay && running.imageId === newest.imageId) return { imageId: newest.imageId };
  const passedOver = problemOf(objection, fleet, newest.imageId);
  // Passing over one AMI is no reason to take the fleet back to an older one than it runs.
  for (const candidate of older.filter(({ createdAt }) => !mayStay || createdAt > running.createdAt)) {
    if (!(await objectionTo(candidate))) return { imageId: candidate.imageId, passedOver };
  }
  // The person asked for a launch template version, which can still be rolled out on the AMI that the fleet runs.
  if (request.version !== undefined) return { keepImage: true, passedOver };
  // No newer AMI can be taken. If the newest is quarantined or withdrawn, Preflight refuses it, so that the record has
  // a plan.
  if (objection.restriction) return { imageId: newest.imageId };
  throw new Refusal([passedOver]);
}

async function readRunningImage(aws: Aws, fleet: Fleet): Promise<Candidate | undefined> {
  const read = createSourceReader(aws);
  const groups = await readFleetGroups(aws, fleet);
  const imageId = mostRunImage(await forEachCall(groups, (group) => readInventory(aws, read, group)));
  if (!imageId) return undefined;
  const [image] = await readImages(aws, [imageId]);
  // The date of a deregistered AMI is unknown, so no other is known to be newer.
  return { imageId, createdAt: image?.createdAt ?? Number.POSITIVE_INFINITY };
}
