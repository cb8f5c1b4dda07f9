// A modelled account in virtual time, with the services that run a stack: Lambda, Step Functions, EventBridge, HTTP APIs.
import { type Account, createAccount } from '../aws/account.ts';
import type { Context, TimelineRow } from '../aws/context.ts';
import { Faults } from '../aws/faults.ts';
import { createGateway, type Gateway } from '../aws/gateway/index.ts';
import { Organisation } from '../aws/gateway/organisation.ts';
import type { Place } from '../aws/place.ts';
import { assumeRole } from '../aws/platform/sts.ts';
import { NotModelled } from '../aws/service.ts';
import type { World, Worlds } from '../aws/world/index.ts';
import { type Activity, createActivity } from './activity.ts';
import { type Clock, installClock } from './clock.ts';
import { type Bus, createBus } from './events/bus.ts';
import { createHttpApi, type HttpApi } from './http-api.ts';
import { createLambda, type Lambda } from './lambda/lambda.ts';
import type { SandboxSupplies } from './lambda/sandbox.ts';
import { createUserFunctions } from './lambda/user-functions.ts';
import { type Random, seededRandom, seedProcess, uuidFrom } from './random.ts';
import type { Stack } from './stack/types.ts';
import { createExecutions, type Executions } from './states/executions.ts';
import { statesService } from './states/service.ts';
import { runTask } from './states/tasks.ts';
import { createTokens } from './states/tokens.ts';

export interface CloudOptions {
  world: World;
  seed?: number;
  /** The handlers that a stack's functions can name. */
  code?: SandboxSupplies['code'];
  /** Kills the function that makes the write with this number, counted from 1, just after the write. */
  dieAfterWrite?: number;
}

export interface LogLine {
  at: number;
  functionName: string;
  line: string;
}

export interface Cloud {
  place: Place;
  clock: Clock;
  activity: Activity;
  account: Account;
  faults: Faults;
  gateway: Gateway;
  lambda: Lambda;
  executions: Executions;
  api: HttpApi;
  record: Context['record'];
  timeline: TimelineRow[];
  logs: LogLine[];
  /** Every different JSON text that passed between states. */
  payloads: Set<string>;
  /** Creates the stack, or updates it. */
  deploy(stack: Stack): void;
  /** Lets time pass until `isDone`, which is asked whenever nothing more can happen at an instant. */
  runUntil(isDone: () => boolean): Promise<void>;
}

/** What the accounts of one simulation have in common. */
interface Shared {
  clock: Clock;
  activity: Activity;
  organisation: Organisation;
}

let previous: Promise<unknown> = Promise.resolve();

export function withCloud<Result>(
  { world, ...options }: CloudOptions,
  use: (cloud: Cloud) => Promise<Result>,
): Promise<Result> {
  return withClouds([world], options, ([cloud]) => use(cloud));
}

/**
 * The virtual clock and the random seed are process-wide, so only one simulation runs at a time and later callers wait.
 */
export function withClouds<Result>(
  [first, ...others]: Worlds,
  options: Omit<CloudOptions, 'world'>,
  use: (clouds: [Cloud, ...Cloud[]]) => Promise<Result>,
): Promise<Result> {
  const result = previous.then(async () => {
    const random = seededRandom(options.seed ?? 1);
    const unseed = seedProcess(random);
    const clock = installClock(Date.parse(first.startTime));
    const shared = { clock, activity: createActivity(), organisation: new Organisation() };
    // Each further account has its own random streams, so that the numbers which it draws do not shift another's.
    const further = (world: World, index: number): Cloud =>
      createCloud({ ...options, world }, shared, (stream) => random(`${stream} ${index}`));
    try {
      return await use([createCloud({ ...options, world: first }, shared, random), ...others.map(further)]);
    } finally {
      clock.uninstall();
      unseed();
    }
  });
  previous = result.catch(() => {});
  return result;
}

function createCloud({ world, code = {}, dieAfterWrite }: CloudOptions, shared: Shared, random: Random): Cloud {
  const { clock, activity, organisation } = shared;
  const timeline: TimelineRow[] = [];
  const logs: LogLine[] = [];
  const payloads = new Set<string>();
  const newId = (): string => uuidFrom(random, 'runner');
  const record: Context['record'] = (entry) => void timeline.push({ at: clock.elapsed(), ...entry });
  let bus: Bus | undefined;
  const faults = new Faults(world.faults);
  const place = { account: world.account, region: world.region };
  const context: Context = {
    ...place,
    random,
    record,
    faults,
    emit: (event) => bus?.emit(event),
    pageSize: world.pageSize,
  };

  const account = createAccount(world, context);
  const services = { ...account.services };
  const gateway = createGateway(services, { context, organisation, dieAfterWrite, onFatal: activity.fail });
  const lambda = createLambda({
    place,
    activity,
    gateway,
    code,
    newId,
    fetch: (input, init) =>
      account.platform.slack.fetch(input, init).catch((error: unknown) => {
        // Ends the simulation, because a handler would take this error for a network failure and carry on.
        if (error instanceof NotModelled) activity.fail(error);
        throw error;
      }),
    writeLog: (functionName, line) => void logs.push({ at: clock.elapsed(), functionName, line }),
    userFunctions: createUserFunctions(faults, (arn, event) =>
      account.commandFails((event as { instanceId?: string })?.instanceId ?? '', arn),
    ),
  });
  bus = createBus({ place, lambda, record, newId });
  const api = createHttpApi(place, lambda, newId);
  const tokens = createTokens();
  const executions: Executions = createExecutions({
    activity,
    newId,
    emit: context.emit,
    runTask: (task, execution) => runTask(task, execution, { gateway, executions, tokens }),
    onPayload: (payload) => void payloads.add(payload),
  });
  Object.assign(services, {
    lambda: lambda.service,
    events: bus.service,
    sts: { ...services.sts, AssumeRole: assumeRole(organisation) },
    states: statesService(executions, tokens, context),
  });

  const tables = new Set<string>();
  function deploy(stack: Stack): void {
    for (const table of stack.tables.filter(({ name }) => !tables.has(name))) {
      account.platform.tables.create(table);
      tables.add(table.name);
    }
    for (const { name, value } of stack.parameters) account.platform.parameters.install(name, value);
    lambda.deploy(stack.functions);
    executions.deploy(stack.machines);
    bus?.deploy(stack.rules);
    api.deploy(stack.api);
    organisation.deploy(place, stack.roles ?? []);
  }

  async function runUntil(isDone: () => boolean): Promise<void> {
    for (;;) {
      await clock.drain();
      activity.throwIfFailed();
      if (isDone()) return;
      clock.step();
    }
  }

  return {
    place,
    clock,
    activity,
    account,
    faults,
    gateway,
    lambda,
    executions,
    api,
    record,
    timeline,
    logs,
    payloads,
    deploy,
    runUntil,
  };
}
