// The launch template changes that a refresh plans, written down before it makes any, so that a retry repeats them and
// a cleanup can undo them. The journal is stored with the refresh, so it is plain JSON and holds no user data. An
// "alias" is $Latest or $Default.
import type { LaunchSetting } from './group.ts';
import type { Destination } from './plan.ts';

/** The AMI to put into a launch template version, and what that means for the version's block device mappings. */
export interface ImageChange {
  imageId: string;
  /** The new AMI's root device name. A snapshot that the template maps there belongs to the old AMI, and is dropped. */
  rootDevice?: string;
  /** The root device of the AMI that is replaced, where the template's mapping for it must move to `rootDevice`. */
  formerRootDevice?: string;
  /** The old AMI's snapshots, on devices for which the new AMI has its own. */
  imageSnapshots?: string[];
}

/** A launch template version. With `change`, the refresh creates a new version from it, and launches that instead. */
export interface VersionSpec {
  templateId: string;
  version: number;
  change?: ImageChange;
}

/** The plan for a launch `setting` to roll a group onto, whose template versions may not exist yet. */
export interface DestinationSpec extends Destination {
  /** The versions to put into `setting`: the base template's first, then those of a mixed policy's overrides. */
  versions: VersionSpec[];
  /** The launch configuration in `setting` becomes a version of this template, which may not exist yet. */
  conversion?: { templateName: string; templateId?: string; change: ImageChange };
}

export interface GroupJournal {
  name: string;
  /** The group's launch setting before the refresh, including any $Latest or $Default. */
  original: LaunchSetting;
  /** The `original` setting with each alias replaced by its version number. */
  pinned: LaunchSetting;
  /** False if the original AMI is gone, because Auto Scaling then rejects `pinned`. */
  canPin: boolean;
  /** What the refresh rolls the group onto. */
  forward: DestinationSpec;
  /** What the group returns to if the refresh fails. */
  back: DestinationSpec;
}

/** What the launch settings were before the first write, and which versions the refresh will make. */
export interface LaunchJournal {
  groups: GroupJournal[];
  /** The numbers of $Latest and $Default before the refresh, for each template (by ID) to which it may add versions. */
  templates: Record<string, { latest: number; default: number }>;
  /**
   * True for the `rollback` command. There `forward` is the older version, and the version that the groups are leaving
   * is the one that may be broken.
   */
  isRollback: boolean;
  userDataDigest: string;
}
