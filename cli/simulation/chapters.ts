import type { Fleet } from '../../core/model/fleet.ts';
import type { RefreshRecord } from '../../core/model/record.ts';
import type { TimelineRow } from '../../simulator/aws/context.ts';
import type { World } from '../../simulator/aws/world/index.ts';
import { lastName } from '../../simulator/aws/world/names.ts';
import { belongsTo } from '../../simulator/runner/baseline.ts';
import type { Report } from '../../simulator/runner/index.ts';
import { tasksOver } from '../../simulator/runner/measures.ts';
import { type Course, courseOf, type Subject } from './course.ts';
import type { Setup } from './files.ts';
import { movedInstances, secondOf } from './rehearsal.ts';

const TASKS_BACK_WITHIN_SECONDS = 600;

/** One refresh of one fleet: the service's, the plain instance refresh, or both side by side. */
export interface Chapter {
  fleet: string;
  /** The account and region. Set only if the simulation has several. */
  place?: string;
  cluster?: string;
  imageId: string | null;
  record?: RefreshRecord;
  /**
   * What happened to the instances under this service (`ours`) and under a plain instance refresh. Unset if none was
   * launched.
   */
  ours?: Course;
  plain?: Course;
}

export function chaptersOf({ deployment, world }: Setup, { ours, plain }: { ours?: Report; plain: Report }): Chapter[] {
  if (!ours) {
    const images = world.events.flatMap((event) => (event.type === 'image' ? [event] : []));
    return images.flatMap(({ at, image: { ImageId: imageId } }, index) =>
      deployment.fleets.flatMap((fleet) => {
        const course = plainCourse(plain.timeline, subjectOf(world, fleet, imageId), at, images[index + 1]?.at);
        return course ? [{ fleet: fleet.name, cluster: fleet.cluster, imageId, plain: course }] : [];
      }),
    );
  }
  return ours.refreshes.map((record) => {
    const fleet = deployment.fleets.find(({ name }) => name === record.fleet);
    const { imageId, outcome, startedAt, endedAt } = record;
    const chapter = { fleet: record.fleet, cluster: fleet?.cluster, imageId, record };
    if (!fleet || !imageId || !movedInstances(outcome)) return chapter;
    const subject = subjectOf(world, fleet, imageId);
    const control = record.control?.instanceId;
    const course = courseOf(
      ours.timeline,
      { ...subject, control },
      secondOf(world, startedAt),
      secondOf(world, endedAt),
    );
    // The baseline simulation rolls each AMI out once, at the time when the service first did.
    const first = ours.refreshes.find((other) => other.imageId === imageId && movedInstances(other.outcome)) ?? record;
    const isCompared = record.kind === 'refresh';
    return {
      ...chapter,
      ours: course,
      plain: isCompared ? plainCourse(plain.timeline, subject, secondOf(world, first.startedAt)) : undefined,
    };
  });
}

export function subjectOf(world: World, fleet: Fleet, imageId: string): Subject {
  const groups = world.AutoScalingGroups.filter((group) => belongsTo(fleet, group));
  const services = world.services.filter(({ clusterArn }) => lastName(clusterArn) === fleet.cluster);
  return {
    imageId,
    cluster: fleet.cluster,
    groups: groups.map((group) => group.AutoScalingGroupName),
    // Daemon services are left out: their task count follows the number of hosts, and would make a clean drain look
    // like a loss.
    services: services.flatMap((each) => (each.schedulingStrategy === 'DAEMON' ? [] : each.serviceName)),
  };
}

/**
 * What a plain instance refresh did. It lasts until the last instance of this AMI has started, or until the task count
 * recovers, if that happens soon after.
 */
function plainCourse(
  timeline: readonly TimelineRow[],
  subject: Subject,
  from: number,
  before = Number.POSITIVE_INFINITY,
): Course | undefined {
  const launched = new Set<string>();
  let to: number | undefined;
  for (const row of timeline.filter(({ at }) => at >= from && at < before)) {
    const isLaunch = row.type === 'instance' && /^(Pending|InService)/.test(row.state);
    if (isLaunch && row.imageId === subject.imageId && subject.groups.includes(row.group)) launched.add(row.id);
    const isArrival = isLaunch || row.type === 'booted' || (row.type === 'agent' && row.connected);
    if (isArrival && launched.has(row.id)) to = row.at;
  }
  if (to === undefined) return undefined;
  const tasks = tasksOver(timeline, subject.services);
  const countAt = (second: number): number => tasks.findLast(({ at }) => at <= second)?.value ?? 0;
  const tasksBefore = tasks.findLast(({ at }) => at < from)?.value ?? tasks[0]?.value ?? 0;
  const latest = Math.min(before, to + TASKS_BACK_WITHIN_SECONDS);
  const isShortOfTasks = countAt(to) < tasksBefore;
  const recovery = tasks.find(({ at, value }) => at > to && at < latest && value >= tasksBefore);
  return courseOf(timeline, subject, from, isShortOfTasks && recovery ? recovery.at : to);
}
