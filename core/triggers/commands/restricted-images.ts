// Finds the quarantined, withdrawn or excluded AMIs that a group runs or would launch. They fail `status --check`. A
// withdrawn AMI was taken back without being blamed. A fleet's own quarantines and withdrawals are in its `ledger`, and
// `bans` holds the quarantines for every fleet.
import { type Restriction, restrictionOn } from '../../workflow/ledger/standing.ts';
import type { FleetSnapshot, GroupSnapshot, StackSnapshot } from '../dispatch/types.ts';
import type { RestrictedImage } from './types.ts';

export function restrictedImagesIn(
  { bans, locks }: StackSnapshot,
  { fleet, ledger }: FleetSnapshot,
  group: GroupSnapshot,
): RestrictedImage[] {
  const { images, launches, quarantinedLaunch, sources } = group;
  const running = [...images].flatMap(([imageId, instances]) => (instances > 0 ? imageId : []));
  const describe = (
    imageId: string,
    use: RestrictedImage['use'],
    restriction: Restriction | undefined,
  ): RestrictedImage[] => {
    if (restriction) return [{ imageId, use, standing: restriction.standing, message: restriction.message }];
    const message = `${imageId} is listed in image.exclude`;
    return fleet.image.exclude.includes(imageId) ? [{ imageId, use, standing: 'excluded', message }] : [];
  };
  // A quarantine of an AMI with certain settings normally counts against the whole AMI, which is what `isPicked` asks
  // for. During a rollout it does not, because the refresh may be trying that AMI with other settings.
  const isRolling = locks[fleet.name]?.rolling === true;
  const restrictionOnRunning = (imageId: string): Restriction | undefined =>
    restrictionOn(ledger, bans, { imageId, isPicked: !isRolling }) ?? restrictionOnRunningVersions(imageId);
  // Finds a quarantine of template versions that some instance of the group was launched from.
  const restrictionOnRunningVersions = (imageId: string): Restriction | undefined => {
    const isRun = (numbers: Record<string, number> = {}): boolean =>
      Object.entries(numbers).some(([templateId, number]) => sources.includes(`${templateId}:${number}`));
    const { versions } = ledger.quarantines.find((it) => it.imageId === imageId && isRun(it.versions?.numbers)) ?? {};
    return versions && restrictionOn(ledger, bans, { imageId, versions });
  };

  const launched = quarantinedLaunch?.imageId ?? launches;
  const launchRestriction =
    quarantinedLaunch?.restriction ?? (launched ? restrictionOn(ledger, bans, { imageId: launched }) : undefined);
  const runs = running.flatMap((imageId) => describe(imageId, 'runs', restrictionOnRunning(imageId)));
  const wouldLaunch = launched ? describe(launched, 'launches', launchRestriction) : [];
  return [...runs, ...wouldLaunch.filter(({ imageId }) => !runs.some((other) => other.imageId === imageId))];
}
