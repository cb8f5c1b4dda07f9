import { expect, test } from 'vitest';
import { readGroupRecords } from '../../core/aws/account-records.ts';
import type { Cloud } from '../../simulator/runner/cloud.ts';
import { administratorOf } from '../../simulator/runner/operator.ts';
import { type ServeOptions, serve } from '../../simulator/runner/serve.ts';
import { folderWith } from '../support/cli.ts';
import { Scenario } from '../support/scenario.ts';
import { terminalAt } from './support.ts';

/** By this time a new host is held, and the trial has drained an old one. */
const DOWN_AFTER_MS = 150_000;
const SPEED = 60;
/** A rollback waits a minute by the command line's own clock, so that clock must run as fast as the simulated one. */
const FAST_CLOCK = `const{now}=Date,start=now();Date.now=()=>start+(now()-start)*${SPEED}`;

// The account is served from this process, because no flag takes the functions down.
test('cleanup undoes a refresh while every function is down', async () => {
  const scenario = new Scenario().manual();
  scenario.group.MaxSize = 4;
  const stop = new AbortController();
  let goDown: (cloud: Cloud) => void;
  const down = new Promise<Cloud>((resolve) => (goDown = resolve));
  const onRequest: ServeOptions['onRequest'] = ({ path }, [cloud]) => {
    if (!path.endsWith('/invocations')) return;
    setTimeout(() => {
      cloud.lambda.setDown(true);
      goDown(cloud);
    }, DOWN_AFTER_MS);
  };
  let served: Promise<void>;
  const url = await new Promise<string>((onListening, reject) => {
    const account = { deployment: scenario.toDeployment(), world: scenario.toWorld() };
    const hooks = { onListening, onRequest, onRejected: reject };
    served = serve({ setups: [account], ...hooks, port: 0, speed: SPEED, signal: stop.signal });
    served.catch(reject);
  });

  try {
    const keys = { AWS_ACCESS_KEY_ID: 'test', AWS_SECRET_ACCESS_KEY: 'test' };
    const env = { AWS_ENDPOINT_URL: url, AWS_REGION: 'us-east-1', ...keys };
    const { folder, run, json } = terminalAt(folderWith(), env);
    const hurried = terminalAt(folder, { ...env, NODE_OPTIONS: `--import=data:text/javascript,${FAST_CLOCK}` });
    const { runId } = await json('start shop --detach');
    const aws = administratorOf(await down);
    expect((await readGroupRecords(aws)).LifecycleHooks).toHaveLength(2);
    expect(await run('cancel shop')).toMatchObject({ status: 1, stderr: expect.stringContaining('"cleanup" work') });

    expect((await hurried.json('cleanup shop --force')).refreshes).toMatchObject([{ id: runId, outcome: 'cancelled' }]);
    const { LifecycleHooks, AutoScalingGroups } = await readGroupRecords(aws);
    const original = { LifecycleState: 'InService', ProtectedFromScaleIn: false, LaunchTemplate: { Version: '1' } };
    expect(LifecycleHooks).toEqual([]);
    expect(AutoScalingGroups).toMatchObject([
      { MaxSize: 4, LaunchTemplate: { Version: '1' }, Instances: Array(4).fill(original) },
    ]);
    expect(await json('watch shop', 1)).toMatchObject({ id: runId, outcome: 'cancelled' });
    expect(await json('cleanup')).toEqual({ refreshes: [] });
  } finally {
    stop.abort();
    await served;
  }
});
