// The fleet file's scalar values. Names end up in IAM policies, so no pattern admits `*`, `?` or `${…}`.

import * as z from 'zod';
import { IMAGE_ID } from '../model/fleet.ts';
import { DURATION, formatDuration, parseDuration } from './duration.ts';

type Text = z.ZodString;

/** Text that matches `pattern`. `expected` describes it, and completes the error message "… must be". */
function matching(pattern: RegExp, expected: string): Text {
  return z.string({ error: expected }).regex(pattern, { error: expected });
}

/**
 * For text that goes into the stack's template. CloudFormation would replace `{{resolve:…}}` there with a secret or a
 * parameter, read with the deployer's rights, and has no way to escape it.
 * https://docs.aws.amazon.com/AWSCloudFormation/latest/UserGuide/dynamic-references.html
 */
function withoutDynamicReference(schema: Text): Text {
  const error = 'text without "{{resolve:", which CloudFormation would replace';
  return schema.refine((given) => !/\{\{\s*resolve\s*:/i.test(given), { error });
}

export function wholeNumber(min: number, max: number): z.ZodInt {
  const error = `a whole number from ${min} to ${max}`;
  return z.int({ error }).min(min, { error }).max(max, { error });
}

/** Zod's issues do not say which schema raised them, so `shape.ts` knows a duration by this constant. */
export const EXPECTS_DURATION = 'a duration such as 90s, 10m, 2h or 3d';
export const duration: Text = matching(DURATION, EXPECTS_DURATION);

export function durationBetween(minSeconds: number, maxSeconds: number): Text {
  const fits = (text: string): boolean => {
    const seconds = parseDuration(text) ?? minSeconds;
    return seconds >= minSeconds && seconds <= maxSeconds;
  };
  return duration.refine(fits, { error: `from ${formatDuration(minSeconds)} to ${formatDuration(maxSeconds)}` });
}

function arn(service: string, resource: string): string {
  return `arn:aws[a-z-]*:${service}:[a-z0-9-]*:(?:\\d{12}|aws)?:${resource}`;
}

function anyOf(...patterns: string[]): RegExp {
  return new RegExp(`^(?:${patterns.join('|')})$`);
}

const IAM_PATH = '[\\w+=,.@/-]+';

export const text: Text = matching(/\S/, 'text');
export const headerValue: Text = matching(/^[ !#-~]+$/, 'one line of ASCII text without double quotes');
export const contentType: Text = matching(/^[\w.+-]+\/[\w.+-]+(?:;[ -~]*)?$/, 'a MIME type such as text/cloud-config');
export const imageId: Text = matching(IMAGE_ID, 'an AMI ID such as ami-0123456789abcdef0');
export const fileSystemId: Text = matching(/^fs-[0-9a-f]{8,40}$/, 'a file system ID such as fs-0123456789abcdef0');
export const templateId: Text = matching(
  /^lt-[0-9a-f]{8,17}$/,
  "a launch template's ID such as lt-0123456789abcdef0: IAM cannot go by its name",
);
export const clusterName: Text = matching(/^[\w-]{1,255}$/, "a cluster's name (letters, digits, - and _), not its ARN");
export const stepName: Text = matching(/^\w[\w .-]{0,63}$/, 'up to 64 letters, digits, spaces, dots, - and _');
export const slackChannel: Text = matching(/^[CGD][A-Z0-9]+$/, "a channel ID such as C0123, not the channel's name");
export const slackUser: Text = matching(/^[UW][A-Z0-9]+$/, "a member ID such as U0123, not the person's name");

export const groupName: Text = matching(
  /^(?!.*\$\{)[^*?:\r\n]{1,255}$/,
  "an Auto Scaling group's exact name, without wildcards (select several groups by tags)",
);
export const alarmName: Text = withoutDynamicReference(
  matching(/^(?!.*\$\{)[^*\r\n]{1,255}$/, "an alarm's exact name, without wildcards"),
);
export const role: Text = matching(
  anyOf(IAM_PATH, arn('iam', `role/${IAM_PATH}`)),
  "an IAM role's exact name or ARN, without wildcards",
);
export const policyArn: Text = matching(anyOf(arn('iam', `policy/${IAM_PATH}`)), "an IAM policy's ARN");
export const topicArn: Text = matching(anyOf(arn('sns', '[\\w.-]+')), "an SNS topic's ARN");
export const functionArn: Text = matching(
  anyOf(arn('lambda', 'function:[\\w.-]+(?::[\\w$-]+)?')),
  "a Lambda function's ARN",
);
export const taskDefinition: Text = matching(
  anyOf(`(?:${arn('ecs', 'task-definition/')})?[\\w-]+(?::\\d+)?`),
  "a task definition's family, family:revision or ARN",
);
export const pipelineName: Text = matching(/^[\w-][\w -]{0,127}$/, "an Image Builder pipeline's name, not its ARN");
export const parameterName: Text = matching(
  anyOf('[\\w.-]+', `(?:${arn('ssm', 'parameter')})?(?:/[\\w.-]+)+`),
  "an SSM parameter's exact name such as /prod/db/host, without wildcards",
);
export const ownParameterName: Text = matching(
  /^(?!\/?(?:[Aa][Ww][Ss]|[Ss][Ss][Mm]))(?:[\w.-]+|(?:\/[\w.-]+)+)$/,
  "an SSM parameter's exact name such as /fleets/web/ami, not starting with aws or ssm",
);
export const secretName: Text = matching(
  anyOf(`(?!whsec_)(?:${arn('secretsmanager', 'secret:')})?${IAM_PATH}`),
  "the name or ARN of a secret in Secrets Manager, not the secret's value",
);

/**
 * These names become keys of plain objects, where one such as `constructor` would be found even if it was never set.
 */
const isSafeKey = (name: string): boolean => !(name in Object.prototype);
const RESERVED = { error: 'another name: this one is reserved' };

/** A fleet's name is short because it goes into the names of Step Functions executions, which hold 80 characters. */
export const fleetName: Text = matching(
  /^[A-Za-z0-9][\w-]{0,39}$/,
  'up to 40 letters, digits, - and _, starting with a letter or digit',
).refine(isSafeKey, RESERVED);

export const variableName: Text = matching(
  /^[A-Za-z_][\w-]*$/,
  'letters, digits, - and _, starting with a letter',
).refine(isSafeKey, RESERVED);

export const accountId: Text = matching(/^\d{12}$/, 'a 12-digit account ID');
export const region: Text = matching(/^[a-z]{2,4}(?:-[a-z]+)+-\d+$/, 'a region such as eu-west-1');

const OWNER = 'self, amazon, aws-marketplace or a 12-digit account ID';

export const owner = z.union(
  [
    matching(/^(?:self|amazon|aws-marketplace|\d{12})$/, OWNER),
    z.number().min(1e11, { error: OWNER }).lt(1e12, { error: OWNER }).int({ error: OWNER }),
  ],
  { error: OWNER },
);

const tagText: Text = withoutDynamicReference(
  matching(/^(?!.*\$\{)[^*?\r\n]{0,256}$/, 'exact text, without wildcards'),
);

export const tags = z
  .record(tagText.min(1, { error: 'text' }), z.union([tagText, z.number(), z.boolean()], { error: 'text' }))
  .refine((given) => Object.keys(given).length > 0, { error: 'at least one tag, such as { app: web }' });
