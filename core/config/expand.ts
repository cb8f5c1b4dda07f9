// Turns the validated fleet file into the types that the service reads, filling in the default of each key.

import type {
  Deployment,
  Files,
  Fleet,
  ImageRule,
  Lookup,
  RolloutRule,
  Step,
  Tags,
  UserDataPart,
  UserDataRule,
} from '../model/fleet.ts';
import { parseDuration } from './duration.ts';
import type { FleetEntry, FleetFile, LookupEntry, PartEntry, StepEntry } from './schema.ts';

type TagsEntry = Record<string, string | number | boolean>;

const seconds = (text: string): number => parseDuration(text) ?? 0;
const optionalSeconds = (text?: string): number | undefined => (text === undefined ? undefined : seconds(text));

function mapValues<From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}

const tagsOf = (tags: TagsEntry = {}): Tags => mapValues(tags, String);

function imageOf({ tags, owners, minAge = '0s', maxAge, exclude = [], ...rest }: FleetEntry['image'] = {}): ImageRule {
  return {
    ...rest,
    tags: tags && tagsOf(tags),
    owners: owners?.map(String) ?? (rest.parameter ? ['self', 'amazon'] : ['self']),
    minAge: seconds(minAge),
    maxAge: optionalSeconds(maxAge),
    exclude,
  };
}

function lookupOf({ efs, accessPoint, securityGroup, parameter = '' }: LookupEntry): Lookup {
  if (efs) return { efs: { ...efs, tags: efs.tags && tagsOf(efs.tags), attribute: efs.attribute ?? 'id' } };
  if (accessPoint) return { accessPoint: { tags: tagsOf(accessPoint.tags) } };
  if (!securityGroup) return { parameter };
  return { securityGroup: { ...securityGroup, tags: securityGroup.tags && tagsOf(securityGroup.tags) } };
}

function partsOf({ template, file, ...headers }: PartEntry): UserDataPart[] {
  const path = template ?? file;
  return path === undefined ? [] : [{ path, interpolate: template !== undefined, ...headers }];
}

function userDataOf({ template, file, parts, gzip, vars, ignoreLint }: FleetEntry['userData'] = {}): UserDataRule {
  return {
    parts: (parts ?? [{ template, file }]).flatMap(partsOf),
    multipart: parts !== undefined,
    gzip: gzip ?? false,
    vars: vars ?? {},
    ignoreLint: ignoreLint ?? [],
  };
}

function rolloutOf(rollout: FleetEntry['rollout'] = {}): RolloutRule {
  const { minHealthyPercentage = 100, trial = {} } = rollout;
  const { hosts = 1, duration = '2m', required, except } = trial === 0 ? { hosts: 0 } : trial;
  return {
    minHealthyPercentage,
    setsMinimum: rollout.minHealthyPercentage === undefined ? undefined : true,
    maxHealthyPercentage: rollout.maxHealthyPercentage ?? (minHealthyPercentage < 100 ? 100 : 125),
    batchSize: rollout.batchSize,
    pause: seconds(rollout.pause ?? '0s'),
    trial: { hosts, duration: seconds(duration), required, except },
    bakeTime: optionalSeconds(rollout.bakeTime),
    readyTimeout: optionalSeconds(rollout.readyTimeout),
    drainTimeout: seconds(rollout.drainTimeout ?? '30m'),
    standaloneTasks: rollout.standaloneTasks ?? 'wait',
    maxFailures: rollout.maxFailures,
    acceptWeakProof: rollout.acceptWeakProof ?? false,
    alarms: [...new Set(rollout.alarms)],
  };
}

function stepOf({ name, when = 'launch', timeout = '5m', onFailure = 'fail', drains, ...action }: StepEntry): Step {
  const common = { name, when, timeout: seconds(timeout), onFailure, drains };
  if (action.task) return { ...common, task: action.task, roles: action.roles ?? [] };
  return action.invoke ? { ...common, invoke: action.invoke } : { ...common, run: action.run ?? '' };
}

function approvalOf({ timeout = '3d', allowSelf }: { timeout?: string; allowSelf?: boolean }): Fleet['approval'] {
  return { timeout: seconds(timeout), allowSelf };
}

function launchTemplatesOf(given: NonNullable<FleetEntry['launchTemplate']>): Fleet['launchTemplates'] {
  return typeof given === 'string' || Array.isArray(given) ? { ids: [given].flat() } : { tags: tagsOf(given.tags) };
}

export function expandFleet(name: string, entry: FleetEntry): Fleet {
  const { group = '', window, approval } = entry;
  return {
    name,
    group: typeof group === 'string' ? { name: group } : { tags: tagsOf(group.tags) },
    follow: entry.follow,
    image: imageOf(entry.image),
    automatic: entry.automatic ?? true,
    cluster: entry.cluster,
    instanceRoles: [entry.instanceRole ?? []].flat(),
    launchTemplates: entry.launchTemplate === undefined ? undefined : launchTemplatesOf(entry.launchTemplate),
    discover: mapValues(entry.discover ?? {}, lookupOf),
    userData: userDataOf(entry.userData),
    rollout: rolloutOf(entry.rollout),
    steps: (entry.steps ?? []).map(stepOf),
    after: [entry.after ?? []]
      .flat()
      .map((item) => (typeof item === 'string' ? { fleet: item } : item))
      .map(({ fleet, soak = '0s' }) => ({ fleet, soak: seconds(soak) })),
    window: window && {
      cron: window.cron?.trim() ?? '',
      duration: seconds(window.duration ?? '0s'),
      timezone: window.timezone ?? 'UTC',
    },
    approval: approval ? approvalOf(approval === true ? {} : approval) : undefined,
    publish: entry.publish,
  };
}

/** `files` holds the content of the user data files that the fleets name, by path. */
export function expandFile(file: FleetFile, fleets: Fleet[], files: Files): Deployment {
  const { notify, slack, webhook } = file;
  const deployment: Deployment = {
    fleets,
    maxConcurrent: file.maxConcurrent ?? fleets.length,
    permissionsBoundary: file.permissionsBoundary,
    notify: notify && { topic: notify.topic, outcomes: notify.outcomes ?? ['refused', 'rolled-back', 'failed'] },
    slack: slack && { ...slack, operators: slack.operators ?? [] },
    webhook: webhook && { secret: webhook.secret, actions: webhook.actions ?? ['start', 'plan', 'status'] },
    files,
  };
  // The round trip through JSON drops undefined keys, so the result equals the JSON copy that the Lambda functions read
  // from their Lambda layer.
  return JSON.parse(JSON.stringify(deployment));
}
