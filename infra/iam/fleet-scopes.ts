// Turns the names and tags in a fleet file into the ARNs and conditions of IAM policy statements.
import type { Place } from '../../core/aws/connection.ts';
import type { Fleet, Tags } from '../../core/model/fleet.ts';
import { arnIn } from '../names.ts';
import { type Condition, on, type Scope, unique } from './statement.ts';

const GROUP_NAME_TAG = 'ssm:resourceTag/aws:autoscaling:groupName';
/** The tag on each launch template that the service makes from a launch configuration. */
const OWN_TEMPLATE_TAG = 'fleet-refresh:fleet';

export function groups(place: Place, fleets: Fleet[]): Scope {
  const arn = (name: string): string => arnIn(place, 'autoscaling', `autoScalingGroup:*:autoScalingGroupName/${name}`);
  return [
    ...on(groupNames(fleets).map(arn)),
    ...groupTags(fleets).flatMap((tags) => on([arn('*')], hasTags('aws:ResourceTag', tags))),
  ];
}

/**
 * The SSM documents that may be run, and the instances that they may run on. Instances are matched by the tag with
 * their group's name, which Auto Scaling sets. Nobody else can set a tag under `aws:`, so it cannot be forged.
 */
export function commandTargets(place: Place, fleets: Fleet[]): Scope {
  const instances = [arnIn(place, 'ec2', 'instance/*')];
  const names = groupNames(fleets);
  const documents = ['AWS-RunShellScript', 'AWS-RunPowerShellScript'];
  return [
    ...on(documents.map((name) => arnIn({ ...place, account: '' }, 'ssm', `document/${name}`))),
    ...(names.length > 0 ? on(instances, { StringEquals: { [GROUP_NAME_TAG]: names } }) : []),
    ...groupTags(fleets).flatMap((tags) =>
      on(instances, { ...hasTags('ssm:resourceTag', tags), Null: { [GROUP_NAME_TAG]: 'false' } }),
    ),
  ];
}

export function newTemplates(place: Place, fleets: Fleet[]): Scope {
  const condition = { Null: { [`aws:RequestTag/${OWN_TEMPLATE_TAG}`]: 'false' } };
  return fleets.length > 0 ? on([templateArn(place, '*')], condition) : [];
}

/**
 * IAM cannot tell which launch template a group uses. If any fleet omits `launchTemplates`, all templates are allowed.
 */
export function templates(place: Place, fleets: Fleet[]): Scope {
  const any = [templateArn(place, '*')];
  const rules = fleets.flatMap((fleet) => fleet.launchTemplates ?? []);
  if (rules.length < fleets.length) return on(any);
  return [
    ...on(rules.flatMap((rule) => ('ids' in rule ? rule.ids : [])).map((id) => templateArn(place, id))),
    ...distinct(rules.flatMap((rule) => ('tags' in rule ? [rule.tags] : []))).flatMap((tags) =>
      on(any, hasTags('aws:ResourceTag', tags)),
    ),
    ...(rules.length > 0 ? on(any, { Null: { [`aws:ResourceTag/${OWN_TEMPLATE_TAG}`]: 'false' } }) : []),
  ];
}

export function clusterArns(place: Place, fleets: Fleet[]): string[] {
  const names = unique(fleets.flatMap((fleet) => fleet.cluster ?? []));
  return names.map((name) => arnIn(place, 'ecs', `cluster/${name}`));
}

/**
 * Restricts by the `ecs:cluster` condition key, because older tasks, services and container instances have no cluster
 * in their ARN.
 */
export function inClusters(place: Place, fleets: Fleet[], resources: string[]): Scope {
  const clusters = clusterArns(place, fleets);
  return clusters.length > 0 ? on(resources, { ArnEquals: { 'ecs:cluster': clusters } }) : [];
}

export function taskDefinitions(place: Place, fleets: Fleet[]): Scope {
  const owners = fleets.filter((fleet) => taskSteps([fleet]).length > 0);
  const arns = taskSteps(owners).map(({ task }) => {
    const arn = arnOr(task, arnIn(place, 'ecs', `task-definition/${task}`));
    return /:\d+$/.test(arn) ? arn : `${arn}:*`;
  });
  return inClusters(place, owners, arns);
}

export function instanceRoles(place: Place, fleets: Fleet[]): Scope {
  const roles = fleets.flatMap((fleet) => fleet.instanceRoles);
  // EC2's service principal has another suffix in China.
  return passedTo(place, roles, ['ec2.amazonaws.com', 'ec2.amazonaws.com.cn']);
}

export function taskRoles(place: Place, fleets: Fleet[]): Scope {
  const roles = taskSteps(fleets).flatMap((step) => step.roles);
  return passedTo(place, roles, ['ecs-tasks.amazonaws.com']);
}

export function imageParameters(fleets: Fleet[]): string[] {
  return fleets.flatMap((fleet) => fleet.image.parameter ?? []);
}

export function discoveredParameters(fleets: Fleet[]): string[] {
  const lookups = fleets.flatMap((fleet) => Object.values(fleet.discover));
  return lookups.flatMap((lookup) => ('parameter' in lookup ? lookup.parameter : []));
}

export function publishedParameters(fleets: Fleet[]): string[] {
  return fleets.flatMap((fleet) => fleet.publish ?? []);
}

export function parameters(place: Place, names: string[]): Scope {
  return on(
    names.map((name) => {
      // AWS's public parameters have no account.
      const owner = name.startsWith('/aws/') ? { ...place, account: '' } : place;
      return arnOr(name, arnIn(owner, 'ssm', `parameter/${name.replace(/^\//, '')}`));
    }),
  );
}

/** Image Builder writes a pipeline's name into its ARN in lower case, with hyphens for spaces and underscores. */
export function pipelines(place: Place, fleets: Fleet[]): Scope {
  const names = fleets.flatMap((fleet) => fleet.image.pipeline ?? []);
  const arn = (name: string): string =>
    arnIn(place, 'imagebuilder', `image-pipeline/${name.toLowerCase().replace(/[ _]/g, '-')}`);
  return on(names.map(arn));
}

/** Secrets Manager ends each ARN with a hyphen and six random characters, which a given ARN may leave out. */
export function secretArns(place: Place, secrets: string[]): string[] {
  return secrets.flatMap((secret) =>
    secret.startsWith('arn:')
      ? [secret, `${secret}-??????`]
      : arnIn(place, 'secretsmanager', `secret:${secret}-??????`),
  );
}

/**
 * Allows `iam:PassRole` for these roles, to these services only. A role given by name is matched under any path. Role
 * names are unique in an account whatever their path, so that pattern matches no other role.
 */
function passedTo(place: Place, roles: string[], services: string[]): Scope {
  const arn = (path: string): string => arnIn({ ...place, region: '' }, 'iam', `role/${path}`);
  const arns = roles.flatMap((role) => (role.startsWith('arn:') ? role : [arn(role), arn(`*/${role}`)]));
  return on(arns, { StringEquals: { 'iam:PassedToService': services } });
}

function templateArn(place: Place, id: string): string {
  return arnIn(place, 'ec2', `launch-template/${id}`);
}

function arnOr(given: string, arn: string): string {
  return given.startsWith('arn:') ? given : arn;
}

function taskSteps(fleets: Fleet[]): { task: string; roles: string[] }[] {
  return fleets.flatMap((fleet) => fleet.steps).filter((step) => 'task' in step);
}

function groupNames(fleets: Fleet[]): string[] {
  return unique(fleets.flatMap(({ group }) => ('name' in group ? group.name : [])));
}

function groupTags(fleets: Fleet[]): Tags[] {
  return fleets.flatMap(({ group }) => ('tags' in group ? [group.tags] : []));
}

/** Removes duplicates. `defaults` can give every fleet the same tags, and IAM limits the size of a role's policies. */
function distinct(all: Tags[]): Tags[] {
  return [...new Map(all.map((tags) => [JSON.stringify(tags), tags])).values()];
}

function hasTags(prefix: string, tags: Tags): Condition {
  return { StringEquals: Object.fromEntries(Object.entries(tags).map(([key, value]) => [`${prefix}/${key}`, value])) };
}
