// Works out what a host's user data should have done, such as which file systems it mounts. The checks of a new host
// compare the host with that.
import type { Platform, UserDataExpectations } from '../model/plan.ts';
import { effectsOf } from '../user-data/effects.ts';
import { matchesMount } from '../user-data/mount-points.ts';

/** `own` is this version's user data, one for each launch template. `others` is what the current hosts may have run. */
export function expectationsOf(
  own: Uint8Array[],
  others: Uint8Array[],
  platform: Platform = 'linux',
): UserDataExpectations {
  const effects = own.map((userData) => effectsOf(userData, platform));
  // `possibleMounts` are patterns for wherever a script may mount something. It is sure to mount its `networkMounts`.
  const isKept = (mount: string): boolean =>
    effects.every(({ possibleMounts }) => possibleMounts.some((pattern) => matchesMount(pattern, mount)));
  const earlierMounts = others.flatMap((userData) => effectsOf(userData, platform).possibleMounts);
  const isMadeByAll = (path: string): boolean => effects.every(({ networkMounts }) => networkMounts.includes(path));
  return {
    networkMounts: effects[0]?.networkMounts.filter(isMadeByAll) ?? [],
    droppedMounts: [...new Set(earlierMounts)].filter((mount) => !isKept(mount)),
    mountsFileSystem: effects.some((each) => each.mountsFileSystem),
    endsWithSignal: effects.some((each) => each.endsWithSignal),
    hasSeveralScripts: effects.some(({ scripts }) => scripts > 1),
    // `endsByJoining` is false for a Windows script that does more after joining its ECS cluster, and unset if it joins
    // none.
    runsPastJoining: effects.some(({ endsByJoining }) => endsByJoining === false),
  };
}
