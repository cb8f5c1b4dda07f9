// Stored with the run, so it is plain JSON and holds no user data.
import type { LaunchSetting } from '../group.ts';
import type { Destination } from '../plan/types.ts';

/** A version that exists, or one that `createVersions` makes from it. */
export interface VersionRecipe {
  templateId: string;
  version: number;
  /** Make a version with this AMI from that one. */
  withImage?: string;
}

/** One side of a change, before the versions that it needs exist. */
export interface Route extends Destination {
  /** Replaces the templates of `setting`, in the order of `templatesOf`. */
  versions: VersionRecipe[];
  /** The launch configuration in `setting` becomes a version of this template, which may not exist yet. */
  convertTo?: { name: string; templateId?: string };
}

export interface GroupJournal {
  name: string;
  /** As it was found, aliases included. */
  original: LaunchSetting;
  /** The same, with its versions as numbers. */
  pinned: LaunchSetting;
  forward: Route;
  back: Route;
}

/** What the launch settings were before the first write, and which versions the refresh will make. */
export interface LaunchJournal {
  groups: GroupJournal[];
  /** By template ID. */
  templates: Record<string, { latest: number; default: number }>;
  /** Of the user data that new versions get; unset where it is kept. */
  userDataDigest?: string;
}
