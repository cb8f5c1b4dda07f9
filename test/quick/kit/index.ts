// Runs the service's own functions against the model account and table, with no stack, so a test takes milliseconds.
// The mutation run depends on that speed. Nothing happens by itself here: a test calls each step, tick or command.
import type { Fleet } from '../../../core/model/fleet.ts';
import type { Notice } from '../../../core/model/notice.ts';
import { openTable } from '../../../core/store/table.ts';
import type { RefreshService, ServiceAddress } from '../../../core/workflow/service.ts';
import { sleep } from '../../../simulator/runner/clock.ts';
import { type Cloud, withCloud } from '../../../simulator/runner/cloud.ts';
import { schedule, scheduleEvents } from '../../../simulator/runner/world-events.ts';
import { Scenario, START_TIME } from '../../support/scenario.ts';
import { awsError, type Call, connectDirectly, type Interceptor, type Loose } from './connection.ts';

export { awsError, type Loose };

export type Edit = (scenario: Scenario) => unknown;

export const START = Date.parse(START_TIME);
export const GROUP = 'shop-hosts';
export const TEMPLATE = 'lt-00000000000000001';

const MACHINES = 'arn:aws:states:us-east-1:111122223333:stateMachine';
const ADDRESS: ServiceAddress = {
  account: '111122223333',
  region: 'us-east-1',
  partition: 'aws',
  table: 'test',
  refreshMachine: `${MACHINES}:refresh`,
  stepMachine: `${MACHINES}:step`,
  commandFunction: 'command',
  notifyFunction: 'notify',
};
/** An execution only shows as RUNNING, until the test ends it. */
const IDLE_DEFINITION = { StartAt: 'Idle', States: { Idle: { Type: 'Wait', Seconds: 31_000_000, End: true } } };
/** A test that has fired this many timers waits for something that will not come. */
const MOST_TIMERS = 5000;

export interface Bench extends RefreshService {
  cloud: Cloud;
  /** The first of the fleet file. */
  fleet: Fleet;
  /** What the service has done so far. A test may empty these lists. */
  calls: Call[];
  notices: Notice[];
  logs: { level: string; message: string; fields?: Record<string, unknown> }[];
  metrics: [name: string, value: number, unit: string, dimensions?: Record<string, string>][];
  /** The inputs of the service's calls to one operation. */
  inputsOf(operation: string): Loose[];
  /** Replaces the operation's interceptor, or without one removes it. */
  intercept(operation: string, interceptor?: Interceptor): void;
  /** Calls to the operation fail from now on, and have no effect. */
  fail(operation: string, name: string, httpStatusCode?: number): void;
  /** Someone else calls AWS. */
  call(operation: string, input?: object): Promise<Loose>;
  wait(seconds: number): Promise<void>;
}

const parsed = new Map<string, unknown>();

/** Many tests share a fleet file or a world, and loading one takes longer than most tests do. */
function loadOnce<Value>(source: object, load: () => Value): Value {
  const key = JSON.stringify(source);
  if (!parsed.has(key)) parsed.set(key, load());
  return structuredClone(parsed.get(key)) as Value;
}

/** The standard scenario with two hosts. The new AMI is there from the start, and the fleet is not automatic. */
function scenarioWith(edits: Edit[]): Scenario {
  const scenario = new Scenario().manual().hosts(2);
  delete scenario.world.pageSize;
  for (const edit of edits) edit(scenario);
  return scenario;
}

/** Runs `body` in virtual time, from second 0 of the edited scenario. */
export function onBench<Result>(edits: Edit[], body: (bench: Bench) => Promise<Result>): Promise<Result> {
  const scenario = scenarioWith(edits);
  const deployment = loadOnce([scenario.config, scenario.files], () => scenario.toDeployment());
  const world = loadOnce(scenario.world, () => scenario.toWorld());
  return withCloud({ world }, async (cloud) => {
    const results: Result[] = [];
    const bench = benchOf(cloud, deployment);
    scheduleEvents(cloud, world.events, { onRejected: (message) => cloud.activity.fail(new Error(message)) });
    schedule(cloud, 0, 'the test', async () => results.push(await body(bench)));
    let timers = 0;
    await cloud.runUntil(() => results.length > 0 || ++timers > MOST_TIMERS);
    if (results.length === 0) throw new Error('The test never ended.');
    return results[0];
  });
}

function benchOf(cloud: Cloud, deployment: RefreshService['deployment']): Bench {
  const interceptors = new Map<string, Interceptor>();
  const calls: Call[] = [];
  const aws = connectDirectly(cloud, calls, interceptors);
  cloud.account.platform.tables.create({ name: ADDRESS.table, partitionKey: 'pk', sortKey: 'sk' });
  const role = cloud.gateway.administrator;
  cloud.executions.deploy([{ name: 'refresh', arn: ADDRESS.refreshMachine, definition: IDLE_DEFINITION, role }]);

  const bench: Bench = {
    aws,
    cloud,
    deployment,
    calls,
    fleet: deployment.fleets[0],
    address: { ...ADDRESS },
    table: openTable(aws, ADDRESS.table),
    notices: [],
    logs: [],
    metrics: [],
    log: (level, message, fields) => void bench.logs.push({ level, message, fields }),
    metric: (...metric) => void bench.metrics.push(metric),
    inputsOf: (operation) => calls.flatMap((call) => (call.operation === operation ? [call.input] : [])),
    intercept: (operation, interceptor) => void interceptors.set(operation, interceptor),
    fail: (operation, name, status) =>
      bench.intercept(operation, () => Promise.reject(awsError(name, undefined, status))),
    call: (operation, input = {}) => cloud.gateway.call(operation, input),
    wait: (seconds) => sleep(seconds * 1000),
  };
  bench.intercept('lambda:Invoke', ({ FunctionName, Payload }, proceed) => {
    if (FunctionName !== ADDRESS.notifyFunction) return proceed();
    bench.notices.push(JSON.parse(Buffer.from(Payload).toString()));
    return { StatusCode: 202 };
  });
  return bench;
}

/** The error that `work` ends with. */
export function errorOf(work: Promise<unknown>): Promise<Loose> {
  return work.then(
    () => Promise.reject(new Error('It did not fail.')),
    (error) => error,
  );
}
