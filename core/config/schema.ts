// The fleet file as written. A fleet's keys are all optional here, because `defaults` may supply any of them:
// fleet-checks.ts asks for what is still missing after the merge. The descriptions are the manual's reference and the
// editors' hints: run `npm run reference` after changing one.
import * as z from 'zod';
import { ACTIONS } from '../model/fleet.ts';
import { LINT_RULES } from '../model/lint-rules.ts';
import { OUTCOMES } from '../model/record.ts';
import * as value from './values.ts';

const DAY_SECONDS = 86_400;
/** A lifecycle hook holds an instance for at most 48 hours. */
const hookTimeout = value.durationBetween(1, 2 * DAY_SECONDS);

/** A mapping whose keys are all optional, and in which an unknown key is an error. */
function section<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ [Key in keyof Shape]: z.ZodOptional<Shape[Key]> }, z.core.$strict> {
  return z.strictObject(shape).partial();
}

const image = section({
  name: value.text.describe("A pattern for the AMI's name, with `*` and `?`. Quote it if it starts with `*`."),
  tags: value.tags.describe('Tags that the AMI must carry.'),
  parameter: value.parameterName.describe("An SSM parameter that holds the AMI's ID, yours or AWS's."),
  pipeline: value.pipelineName.describe('The name of an Image Builder pipeline. The AMI must have passed its tests.'),
  owners: z
    .array(value.owner)
    .min(1)
    .describe(
      'Who may own the AMI: `self`, `amazon`, `aws-marketplace` or account IDs. Default: `[self]`, and `amazon` too with `parameter`.',
    ),
  minAge: value.duration.describe('An automatic refresh takes the newest AMI that is at least this old.'),
  maxAge: value
    .durationBetween(1, 3650 * DAY_SECONDS)
    .describe('A running AMI older than this raises an alarm, and fails `status --check`.'),
  exclude: z.array(value.imageId).describe('IDs of AMIs that are never used.'),
});

const lookup = section({
  efs: section({
    creationToken: value.text,
    tags: value.tags,
    id: value.fileSystemId,
    attribute: z.enum(['id', 'dnsName']),
  }).describe(
    'A file system, by `creationToken`, `tags` or `id`. Gives its ID, or its DNS name if `attribute` is `dnsName`.',
  ),
  accessPoint: section({ tags: value.tags }).describe("An EFS access point's ID, by `tags`."),
  securityGroup: section({ name: value.text, tags: value.tags }).describe(
    "A security group's ID, by `name`, `tags` or both.",
  ),
  parameter: value.parameterName.describe(
    "An SSM parameter's value. A SecureString is refused, because anyone who can describe the launch template can read user data.",
  ),
});

const source = {
  template: value.text.describe("A template, as for Terraform's `templatefile`."),
  file: value.text.describe('A file to use as it is.'),
};

const part = section({
  ...source,
  contentType: value.contentType.describe(
    'The MIME type. Default: `text/plain`, which makes cloud-init work out the type from the first line.',
  ),
  filename: value.headerValue,
  mergeType: value.headerValue,
});

const userData = section({
  ...source,
  parts: z
    .array(part)
    .min(1)
    .describe(
      "Multipart user data, as Terraform's `cloudinit_config` lays it out. Each part may have a `filename` and a `mergeType`.",
    ),
  gzip: z.boolean().describe('Whether to compress the user data. Default: `false`, unlike `cloudinit_config`.'),
  vars: z.record(value.variableName, z.json()).describe('Fixed template variables, of any JSON type.'),
  ignoreLint: z.array(z.enum(LINT_RULES)).describe('Lint rules to switch off.'),
});

const trial = section({
  hosts: z
    .union([value.wholeNumber(0, 100_000), z.literal('100%')], { error: 'a number of hosts or 100%' })
    .describe(
      'The least number of old hosts that the trial drains, or `100%` for all of them. The number is capped at the number of new hosts in the batch. The trial may drain more if a service has not yet reached a new host. Default: 1.',
    ),
  duration: value
    .durationBetween(0, 2 * DAY_SECONDS)
    .describe('How long a task of each service must be healthy on a new host. Default: 2m.'),
  required: z
    .boolean()
    .describe(
      'What happens if an ECS service cannot be tested on a new host. With `false`, the refresh goes on, and the change ends `unproven`. With `true`, it rolls back, and also does so if the old hosts run no service at all. If the key is not set, an untested service rolls the refresh back, unless `minHealthyPercentage` is below 100, and a fleet that runs no service is refreshed.',
    ),
  except: z.array(z.string().min(1)).describe('Names of ECS services that need not be proven.'),
});

const rollout = section({
  minHealthyPercentage: value
    .wholeNumber(0, 100)
    .describe(
      'The share of the desired capacity that stays in service. Below 100, old instances are terminated before their replacements are checked. Default: 100.',
    ),
  maxHealthyPercentage: value
    .wholeNumber(100, 200)
    .describe(
      'How far the group may grow during a refresh: 100 to 200, and at most 100 above the minimum. The difference between the two is the size of a batch. Default: 125, or 100 when the minimum is below 100.',
    ),
  batchSize: value
    .wholeNumber(1, 100_000)
    .describe(
      'How many hosts to replace at a time, in place of `maxHealthyPercentage`. No more than this many old hosts are ever being drained and terminated at once.',
    ),
  pause: value
    .durationBetween(0, DAY_SECONDS)
    .describe(
      "How long to wait after a batch's old hosts have gone, before the next new hosts go into service; up to 24h. Default: 0s.",
    ),
  trial: z
    .union([trial, z.literal(0)], { error: 'a mapping such as { hosts: 1, duration: 2m }, or 0 for no trial' })
    .describe('The test of new hosts with real ECS tasks: a mapping of the keys below, or 0 to switch it off.'),
  bakeTime: value
    .durationBetween(0, 30 * DAY_SECONDS)
    .describe(
      'How long to keep watching the new hosts after the last old one has gone. Default: until 15 minutes after the services first ran on a new host.',
    ),
  readyTimeout: hookTimeout.describe(
    'How long a new instance has to pass its checks; up to 48h. Default: 10m, or 30m on Windows.',
  ),
  drainTimeout: hookTimeout.describe("How long a host's service tasks have to move away; up to 48h. Default: 30m."),
  standaloneTasks: z
    .enum(['wait', 'stop'])
    .describe(
      'What to do with standalone tasks on a departing host: `wait` (the default) for up to 48h, or `stop` them at `drainTimeout`.',
    ),
  maxFailures: value
    .wholeNumber(0, 100_000)
    .describe(
      'How many new instances may fail before the refresh rolls back. Default: 2, or 5% of the fleet if that is more.',
    ),
  acceptWeakProof: z
    .boolean()
    .describe(
      'With `true`, a fleet whose new hosts cannot be checked is refreshed anyway, and the change ends `unproven`. Default: `false`.',
    ),
  alarms: z.array(value.alarmName).describe('Names of CloudWatch alarms. If one fires, the refresh rolls back.'),
});

const step = section({
  when: z
    .enum(['launch', 'terminate', 'batch'])
    .describe(
      'When the step runs: `launch` (the default) on each new host, `terminate` on each departing host, or `batch` before each batch goes into service.',
    ),
  run: value.text.describe('A command to run by SSM, in PowerShell on Windows. It must exit 0.'),
  invoke: value.functionArn.describe(
    "A Lambda function's ARN. It gets `{ refreshId, fleet, group, cluster, instanceId, step, when }`, and must not throw.",
  ),
  task: value.taskDefinition.describe(
    'An ECS task definition to start on the instance. Its essential containers must exit 0. It cannot use the `awsvpc` network mode, or be a `batch` step.',
  ),
  roles: z
    .array(value.role)
    .describe(
      "The task definition's task role and execution role, which fleet-refresh must be allowed to pass to ECS.",
    ),
  timeout: hookTimeout.describe('How long the step may take; up to 48h. Default: 5m.'),
  onFailure: z
    .enum(['fail', 'continue'])
    .describe('`fail` (the default), or `continue` to make a failure only a warning.'),
  drains: z
    .boolean()
    .describe(
      "Set `true` on a `terminate` step that moves the host's work away. A fleet of Kubernetes nodes needs such a step.",
    ),
}).extend({ name: value.stepName });

const predecessor = z.union([value.text, z.strictObject({ fleet: value.text, soak: value.duration.optional() })], {
  error: "a fleet's name, or a mapping such as { fleet: staging, soak: 24h }",
});

const approval = section({
  timeout: value
    .durationBetween(1, 300 * DAY_SECONDS)
    .describe('How long to wait for an answer before the refresh is refused. Default: 3d.'),
  allowSelf: z.boolean().describe('With `false`, whoever started a refresh cannot approve it.'),
});

const fleet = section({
  group: z
    .union([value.groupName, z.strictObject({ tags: value.tags })], {
      error: "a group's name, or a mapping such as { tags: { app: web } }",
    })
    .describe(
      "Required. An Auto Scaling group's name, or `tags` to select several, which are refreshed one after another. The tags must propagate to instances at launch.",
    ),
  follow: z
    .literal('latest')
    .describe(
      'With `latest`, the fleet rolls out the launch template versions that another tool makes, unchanged. It then cannot have `image`, `discover` or `launchTemplate`, and `userData` can have only `ignoreLint`.',
    ),
  image: image.describe(
    "Required without `follow`. The fleet's AMIs: by `name`, `tags` or both, by `parameter`, or by `pipeline`.",
  ),
  automatic: z.boolean().describe('With `false`, a refresh starts only when someone asks for it. Default: `true`.'),
  cluster: value.clusterName.describe("The ECS cluster's name. Required if the instances join one."),
  instanceRole: z
    .union([value.role, z.array(value.role)], { error: "a role's name or ARN, or a list of them" })
    .describe(
      "The role in the group's instance profile: a name, an ARN or a list. fleet-refresh may pass no other role to EC2.",
    ),
  launchTemplate: z
    .union([value.templateId, z.array(value.templateId).min(1), z.strictObject({ tags: value.tags })], {
      error: "a launch template's ID, a list of them, or a mapping such as { tags: { app: web } }",
    })
    .describe(
      "The launch templates that the stack's IAM policies let fleet-refresh change: an ID, a list of IDs or `tags`. Default: any in the region.",
    ),
  discover: z
    .record(value.variableName, lookup)
    .describe('Template variables that each refresh looks up. Each must match exactly one resource.'),
  userData: userData.describe('One of `template`, `file` and `parts`. Without them, the current user data is kept.'),
  rollout,
  steps: z
    .array(step)
    .describe(
      'Your own checks and clean-up, in order. Each has a unique `name`, and one of `run`, `invoke` and `task`.',
    ),
  after: z
    .union([z.array(predecessor), predecessor], { error: 'a list of fleets, such as [staging]' })
    .describe(
      'Fleets that must prove an AMI before this one takes it. Each is a name, or a mapping with `fleet` and `soak`. The `soak` is how long that fleet must stay healthy on the AMI after it has proven it.',
    ),
  window: section({
    cron: value.text.describe(
      'When the window opens, as a cron expression: minute, hour, day of month, month, day of week.',
    ),
    // The dispatcher runs every five minutes, and not on the dot, so it could miss a shorter window every time.
    duration: value
      .durationBetween(600, 366 * DAY_SECONDS)
      .describe('How long the window stays open each time. At least 10 minutes.'),
    timezone: value.text.describe('An IANA time zone. Default: UTC.'),
  }).describe('A maintenance window. An automatic refresh starts only while it is open.'),
  approval: z
    .union([z.boolean(), approval], {
      error: 'true, false or a mapping such as { timeout: 3d }',
    })
    .describe('With `true`, or a mapping of the keys below, a refresh waits for a person to approve it.'),
  publish: value.ownParameterName.describe("An SSM parameter to hold the fleet's proven AMI."),
}).meta({ id: 'fleet' });

const settings = {
  defaults: fleet.describe('Any keys of a fleet. They apply to every fleet that does not set them itself.'),
  maxConcurrent: value
    .wholeNumber(1, 100_000)
    .describe('How many refreshes may run at once. An ECS cluster never has more than one. Default: no limit.'),
  permissionsBoundary: value.policyArn.describe('The ARN of a policy to put on every role of the stack.'),
  notify: z.strictObject({
    topic: value.topicArn.describe('The ARN of the SNS topic that gets notifications and alarms.'),
    outcomes: z
      .array(z.enum(OUTCOMES))
      .optional()
      .describe('The outcomes of refreshes to send to the topic. Default: `[refused, rolled-back, failed]`.'),
  }),
  slack: z.strictObject({
    secret: value.secretName.describe('The name or ARN of a secret that holds `{"signingSecret": …, "botToken": …}`.'),
    channel: value.slackChannel.describe("The channel's ID."),
    operators: z.array(value.slackUser).optional().describe('Member IDs of the only people who may change anything.'),
  }),
  webhook: z.strictObject({
    secret: value.secretName.describe('The name or ARN of a secret that holds `whsec_` and the key in base64.'),
    actions: z
      .array(z.enum(ACTIONS))
      .optional()
      .describe('The actions that the webhook allows. Default: `[start, plan, status]`.'),
  }),
};

const fleets = z.record(value.fleetName, fleet);

const earlier = z.union(
  [
    value.text,
    z.strictObject({
      environment: value.text,
      soak: value.duration.optional(),
      except: z.array(value.text).optional(),
    }),
  ],
  {
    error: "an environment's name, or a mapping such as { environment: staging, soak: 24h }",
  },
);

const environment = section({
  after: z
    .union([z.array(earlier), earlier], { error: 'a list of environments, such as [staging]' })
    .describe(
      'Environments that must prove an AMI before this one takes it. Each is a name, or a mapping with `environment` and, optionally, a `soak` time and `except`, a list of fleets that do not wait for it.',
    ),
  overrides: section({
    ...settings,
    notify: settings.notify.partial(),
    slack: settings.slack.partial(),
    webhook: settings.webhook.partial(),
    fleets: z.record(value.fleetName, fleet.nullable()),
  }).describe(
    'Top-level keys that differ in this environment. They are merged over the rest of the file, as a fleet is merged over `defaults`. A fleet that is set to `null` does not exist there.',
  ),
}).extend({ account: value.accountId, region: value.region });

export const fleetFileSchema = section({
  version: z.literal(1).describe("The file's format: 1."),
  ...settings,
  environments: z
    .record(value.fleetName, environment)
    .describe('Up to 100 stacks from this one file, each with its `account` and `region`.'),
}).extend({
  fleets: fleets.describe('Required. The fleets, by name. A name has up to 40 letters, digits, `-` and `_`.'),
});

export type FleetFile = z.input<typeof fleetFileSchema>;
export type FleetEntry = z.input<typeof fleet>;
export type LookupEntry = z.input<typeof lookup>;
export type PartEntry = z.input<typeof part>;
export type StepEntry = z.input<typeof step>;
