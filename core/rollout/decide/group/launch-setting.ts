// Points each group at the new version when its turn comes, and puts the old version back once the rollout has decided
// to go back (its "verdict"). Another tool, such as Terraform, may change the setting meanwhile.
//
// `progress.launch` says how far the switch has got: `untouched`, `pointing` (we have asked), `pointed` (Auto Scaling
// has taken it), or `left` (it stays as it is now). `forward` is the new version, `back` the old one, and `found` what
// the group launched before the refresh. An "alias" is `$Latest` or `$Default`, and the "gate" is our lifecycle hooks.
import { isOnAlias, pointedAt } from '../../../launch/setting.ts';
import { type LaunchSetting, launchesAlike, sourcesOf, templatesOf } from '../../../model/group.ts';
import { ifKnown } from '../../../model/read.ts';
import { ageOf, type Context, forEachGroup, type GroupContext, seesEveryGroup } from '../../context.ts';
import { quoteLines } from '../../diagnosis/quote.ts';
import { act, cancel, type Effect, rollBack, setGroup, setHost, waitFor, wakeIn, warn } from '../../effects.ts';
import { type Host, isInService } from '../../state/host.ts';
import { type FailingCall, type GroupProgress, type Verdict, verdictOf } from '../../state/rollout.ts';
import { isCurrent } from './replacement.ts';

/**
 * How long Auto Scaling may reject a launch setting before we give up. It can be slow to see a new template version.
 */
export const REJECTION_LIMIT_SECONDS = 90;
/**
 * Auto Scaling can report the previous setting for a while after our write. So an unexpected setting counts as someone
 * else's change only once reads have shown it for this long.
 */
const STALE_READ_SECONDS = 20;
/**
 * Another tool may create a version from ours, which then inherits our untested AMI or user data. This is how long a
 * rollback tries to move the group to a copy of that version without our change.
 */
const TAKE_OUT_WITHIN_SECONDS = 300;

/** Points each group at the version that the rollout is heading for. Cancels if someone else changes the setting. */
export const keepPointed = forEachGroup((context, group) => {
  const { launch } = group.progress;
  const verdict = verdictOf(context.rollout);
  if (launch.is === 'left') return claimHosts(group);
  if (verdict)
    return launch.is === 'untouched' && isOurs(group)
      ? []
      : [...claimHosts(group), ...restore(context, group, verdict)];
  // The first switch waits until every group has been read, so that all get their hooks first. It also waits for anyone
  // else's instance refresh, which would spread the new version.
  const isFree = ifKnown(group.refreshes)?.every(({ active }) => !active);
  if (launch.is === 'untouched' && !(isCurrent(context, group) && seesEveryGroup(context) && isFree)) return [];
  const wasChangedByOthers = launch.is === 'pointed' ? hasStrayed(context, group) : !isOurs(group);
  if (wasChangedByOthers)
    return [
      cancel(`Someone else changed what ${group.name} launches in the middle of the refresh. CloudTrail shows who.`),
    ];
  return point(context, group, 'forward');
});

/** Whether the group launches what it is going to be left with. */
export function isSettled({ progress: { launch } }: GroupContext, to: 'forward' | 'back'): boolean {
  if (launch.is === 'pointed') return launch.to === to && launch.strayedAt === undefined;
  return to === 'back' && launch.is !== 'pointing';
}

/** Whether reads have shown another setting than the one that we set, for longer than a stale read can explain. */
function hasStrayed(context: Context, group: GroupContext): boolean {
  const { launch } = group.progress;
  if (launch.is !== 'pointed' || launchesAlike(group.group.setting, group[launch.to].setting)) return false;
  return launch.strayedAt !== undefined && ageOf(context, launch.strayedAt) >= STALE_READ_SECONDS;
}

function point(context: Context, group: GroupContext, to: 'forward' | 'back'): Effect[] {
  const { launch } = group.progress;
  const { setting } = group.group;
  if (launchesAlike(setting, group[to].setting)) return [setGroup(group, { launch: { is: 'pointed', to } })];
  // A different setting may be a stale read, so wait. If it is still there after that during a rollback, the old
  // version is set again. That is needed when an execution was stopped: its last poll may have still been running, and
  // pointed the group at the new version after we had pointed it back.
  if (launch.is === 'pointed' && launch.to === to && !hasStrayed(context, group))
    return [setGroup(group, { launch: { ...launch, strayedAt: launch.strayedAt ?? context.now } }), wakeIn(5)];
  const action = act({ type: `point-${to}`, group: group.name, setting: pointedAt(setting, group[to]) });
  return [
    setGroup(group, { launch: { is: 'pointing', to } }),
    action,
    wakeIn(rejectionOf(context, group, to) ? 10 : 1),
  ];
}

/**
 * Our update of the launch setting, if Auto Scaling keeps rejecting it as invalid. `troubles` lists the failing calls.
 */
function rejectionOf({ rollout }: Context, { name }: GroupContext, to: 'forward' | 'back'): FailingCall | undefined {
  return rollout.troubles.find(
    ({ action, kind }) => action?.type === `point-${to}` && action.group === name && kind === 'invalid',
  );
}

function isLasting(context: Context, rejection: FailingCall | undefined): boolean {
  return rejection !== undefined && ageOf(context, rejection.since) >= REJECTION_LIMIT_SECONDS;
}

/** Whether another tool has changed what the group launches, and what that means for a rollback. */
type Choice =
  /** The group launches one of our versions, and nothing besides. */
  | { is: 'none' }
  | { is: 'pending'; effects: Effect[] }
  /** The group launches another tool's choice, with nothing of our change in it. */
  | { is: 'safe' }
  | { is: 'unsafe'; why?: string };

/**
 * Another tool's version may be built on ours, and $Latest or $Default may stand for such a version. So their setting
 * is stored as `theirs`, and before the next poll another step of the state machine adds `theirs.safe`: the same
 * setting without our change. The gate stays on until the group launches that.
 */
function theirChoice(context: Context, group: GroupContext): Choice {
  const { name, back, progress } = group;
  const { setting } = group.group;
  const { theirs } = progress;
  if (isOurs(group) && !isOnAlias(setting)) return { is: 'none' };
  if (theirs?.safe && launchesAlike(setting, theirs.safe)) return { is: 'safe' };

  const pending = (change: Partial<GroupProgress>, ...effects: Effect[]): Choice => ({
    is: 'pending',
    effects: [
      setGroup(group, { ...change, launch: { is: 'pointing', to: 'back' } }),
      waitFor(`our change to be taken out of what ${name} launches`),
      ...effects,
    ],
  });
  if (!theirs || !launchesAlike(setting, theirs.setting))
    return pending({ theirs: { setting, since: context.now } }, wakeIn(1));
  if (theirs.safe && launchesAlike(theirs.safe, back.setting)) return { is: 'none' };

  const rejection = rejectionOf(context, group, 'back');
  if (isLasting(context, rejection) || ageOf(context, theirs.since) >= TAKE_OUT_WITHIN_SECONDS)
    return isOurs(group) ? { is: 'none' } : { is: 'unsafe', why: rejection?.why ?? theirs.failure };
  const pointing = theirs.safe ? [act({ type: 'point-back', group: name, setting: theirs.safe })] : [];
  return pending({}, ...pointing, wakeIn(5));
}

/** Whether another tool's version held our change, and the group is to launch a copy without it. */
export function wasTakenOut({ theirs }: GroupProgress): boolean {
  return theirs?.safe !== undefined && !launchesAlike(theirs.safe, theirs.setting);
}

/**
 * Hosts of a version that was built on ours run our change, so this marks them as new hosts. The rollback then rejects
 * or replaces them like any other new host.
 */
function claimHosts({ progress, hosts, back, found }: GroupContext): Effect[] {
  if (!wasTakenOut(progress)) return [];
  // A host reports a version number, and the other tool's setting may be an alias, so the two cannot be compared.
  // Instead, any host launched from a version that is not known to be safe is taken to run our change.
  const safe = [progress.theirs?.safe ?? {}, back.setting, ...found].flatMap(sourcesOf);
  const runsOurChange = ({ side, source = '', times }: Host): boolean =>
    side === 'old' && times.launched !== undefined && !safe.includes(source);
  return hosts.filter(runsOurChange).map((host) => setHost({ ...host, side: 'new' }));
}

/** Puts the old launch setting back. Where that is impossible or unsafe, it leaves the setting and says why. */
function restore(context: Context, group: GroupContext, verdict: Verdict): Effect[] {
  const { name, forward, back, progress } = group;
  const leave = (why?: string): Effect[] => [
    setGroup(group, { launch: { is: 'left' } }),
    ...(why ? [rollBack('rollback-failed', why)] : []),
  ];
  const newHosts = group.hosts.filter((host) => isInService(host) && host.side === 'new');
  const choice = theirChoice(context, group);
  if (choice.is === 'pending') return choice.effects;
  if (choice.is === 'unsafe') {
    const risk = `Someone else changed what ${name} launches, and it may hold ${forward.imageId}, which has not been proven.`;
    return leave(
      `${risk} That could not be taken out.${quoteLines(choice.why, 3)}\nCheck what the group launches now.`,
    );
  }
  if (choice.is === 'safe') {
    const change = wasTakenOut(progress)
      ? `Someone else built on this refresh's version of ${name}. It now launches ${sourcesOf(group.group.setting).join(', ')}, which has their change without ours.`
      : `Someone else changed what ${name} launches, so that was left as they set it.`;
    const halfDone = `${change} It still runs ${forward.imageId}: use the rollback command, or start a refresh.`;
    return [
      warn('group-changed', change),
      ...leave(!verdict.keepsNewHosts && newHosts.length > 0 ? halfDone : undefined),
    ];
  }
  const newHostsWork = newHosts.some(({ failure }) => !failure);
  const caution = newHostsWork ? '' : ', which has not been proven: any instance that it adds may be broken';
  const staysOnNew = `${name} keeps its working instances and launches ${forward.imageId}${caution}. Start a refresh to an AMI that works.`;
  // Fresh hosts of the old version have failed, so a group whose new hosts work stays on the new version.
  if (progress.prefersNewVersion && newHostsWork) {
    const isThere =
      launchesAlike(group.group.setting, forward.setting) || isLasting(context, rejectionOf(context, group, 'forward'));
    return isThere ? leave(staysOnNew) : point(context, group, 'forward');
  }
  // Whether the old AMI still exists is read only from the poll after the verdict, which begins the `stopping` phase.
  if (context.rollout.phase.since === context.now && context.rollout.phase.is === 'stopping') return [wakeIn(1)];

  const isGone = ifKnown(group.oldImageGone) === true;
  const gone = `The old AMI ${back.imageId} can no longer be launched.`;
  const rejection = rejectionOf(context, group, 'back');
  const isBack = launchesAlike(group.group.setting, back.setting);
  if (isGone && !isBack && (newHostsWork || rejection)) return leave(`${gone} ${staysOnNew}`);
  if (!isBack && isLasting(context, rejection))
    return leave(
      `Auto Scaling would not take the old launch setting back.${quoteLines(rejection?.why, 3)}\n${staysOnNew}`,
    );
  const isStranded = isGone && isBack && verdict.outcome === 'rolled-back';
  const stranded = `${gone} ${name} keeps its working instances and can add none. Start a refresh to an AMI that works.`;
  return [...point(context, group, 'back'), ...(isStranded ? [rollBack('rollback-failed', stranded)] : [])];
}

/** Whether the group launches the new version, the old one, or what it had before the refresh. */
function isOurs({ group, forward, back, found }: GroupContext): boolean {
  return [forward.setting, back.setting, ...found].some((setting) => isSameOrAlias(group.setting, setting));
}

/**
 * True if `actual` is our setting, or an alias of the same templates. A tool that sets the group back to `$Latest` has
 * not chosen a version of its own, because during a refresh `$Latest` is normally our new version.
 */
function isSameOrAlias(actual: LaunchSetting, ours: LaunchSetting): boolean {
  const specs = templatesOf(actual);
  const ids = templatesOf(ours).map((spec) => spec.LaunchTemplateId);
  const isAlias =
    specs.length > 0 && specs.every((spec) => ids.includes(spec.LaunchTemplateId) && !/^\d+$/.test(spec.Version ?? ''));
  return isAlias || launchesAlike(actual, ours);
}
