// The schemas of a world's faults and events.
import { z } from 'zod';
import { image } from './compute.ts';
import { count, MOST_INSTANCES, MOST_TASKS, name, seconds, share, strict, text } from './fields.ts';
import { alarmState } from './platform.ts';

/** A fault is in force from second `from` up to, but not at, second `until`. */
const period = { from: seconds.optional(), until: seconds.optional() };

const onImage = {
  ...period,
  imageId: name,
  launches: z.array(z.int().min(1)).optional(),
};

const operation = z.string().regex(/^[a-z0-9-]+:[A-Z]\w+$/, 'must be like autoscaling:UpdateAutoScalingGroup');

const onInstance = {
  ...onImage,
  console: text.optional(),
  command: name.optional(),
  after: seconds.optional(),
};

export const fault = z.discriminatedUnion('kind', [
  strict({ kind: z.literal('agent-never-registers'), ...onInstance, unitFailed: z.boolean().optional() }),
  strict({
    kind: z.enum(['agent-disconnects', 'boot-fails', 'command-fails', 'target-unhealthy']),
    ...onInstance,
  }),
  strict({ kind: z.literal('mount-fails'), ...onImage, console: text.optional() }),
  strict({
    kind: z.literal('user-data-skipped'),
    ...onImage,
    console: text.optional(),
    cause: z.enum(['disabled', 'no-data-source']).optional(),
  }),
  strict({ kind: z.literal('tasks-crash'), ...onInstance, service: name.optional() }),
  strict({ kind: z.enum(['tasks-hang', 'tasks-unhealthy']), ...onImage, service: name.optional() }),
  strict({
    kind: z.literal('host-lacks'),
    ...onImage,
    attribute: name.optional(),
    memory: count.optional(),
    gpus: count.optional(),
  }).refine((each) => (each.attribute ?? each.memory ?? each.gpus) !== undefined, 'needs attribute, memory or gpus'),
  strict({ kind: z.literal('registration-fails'), ...onImage, message: name.optional() }),
  strict({ kind: z.literal('service-flaky'), ...period, service: name, every: seconds.min(1) }),
  strict({ kind: z.literal('launch-fails'), ...onImage, message: name.optional() }),
  strict({ kind: z.literal('boot-reboots'), ...onImage }),
  strict({
    kind: z.literal('call-fails'),
    ...period,
    operation,
    code: name.pipe(z.string().regex(/^[\w.]+$/, 'must be an error code, such as InternalFailure')),
  }),
  strict({ kind: z.literal('call-slow'), ...period, operation, seconds }),
  strict({ kind: z.literal('empty-reads'), ...period, rate: share }),
  strict({ kind: z.literal('function-asleep'), ...period, seconds }),
  strict({ kind: z.literal('throttle'), ...period, rate: share }),
  strict({ kind: z.literal('lambda-crash'), ...period, rate: share }),
  strict({ kind: z.literal('stale-reads'), ...period, seconds }),
  strict({ kind: z.literal('slack-down'), ...period }),
]);

/** The AMI exists from the event on; the pipeline's tests end `testSeconds` later. */
const build = z.preprocess(
  (value) => (typeof value === 'string' ? { name: value } : value),
  strict({ name, testSeconds: seconds.default(0), tests: z.enum(['pass', 'fail']).default('pass') }),
);

const NO_CAPACITY = 'We currently do not have sufficient capacity in the Availability Zone you requested.';

const at = seconds;

export const event = z.discriminatedUnion('type', [
  strict({ at, type: z.literal('image'), image, silent: z.boolean().default(false), pipeline: build.optional() }),
  strict({ at, type: z.literal('parameter'), name, value: text }),
  strict({ at, type: z.literal('execute'), input: z.unknown().default({}) }),
  strict({ at, type: z.literal('stop'), fleet: name }),
  strict({
    at,
    type: z.literal('scale'),
    group: name.optional(),
    service: name.optional(),
    desired: count.max(MOST_TASKS),
  })
    .refine(({ group, service }) => !group !== !service, 'needs exactly one of group and service')
    .refine(({ group, desired }) => !group || desired <= MOST_INSTANCES, {
      path: ['desired'],
      message: `must be at most ${MOST_INSTANCES}`,
    }),
  strict({
    at,
    type: z.literal('deploy'),
    service: name,
    broken: z.boolean().default(false),
    seconds: seconds.optional(),
  }),
  strict({ at, type: z.literal('protect'), service: name, seconds }),
  strict({ at, type: z.literal('spot'), imageId: name }),
  strict({ at, type: z.literal('rebalance'), group: name }),
  strict({ at, type: z.literal('failed-launch'), group: name, message: name.default(NO_CAPACITY) }),
  strict({ at, type: z.literal('alarm'), name, state: alarmState }),
  strict({
    at,
    type: z.literal('call'),
    operation,
    input: z.record(z.string(), z.unknown()).default({}),
  }),
  strict({
    at,
    type: z.literal('http'),
    path: z.string().startsWith('/', 'must start with /, as in /webhook'),
    headers: z.record(z.string(), text).default({}),
    body: z.string().default(''),
  }),
]);
