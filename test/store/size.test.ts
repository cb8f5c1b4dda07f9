// The largest runs that preflight lets through, built directly. IDs and times are random, since they are what does not pack.
import { createHash } from 'node:crypto';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { expect, test, vi } from 'vitest';
import { connect } from '../../core/aws/connection.ts';
import { recall, withinBounds } from '../../core/orchestrators/ecs/memory.ts';
import { newRollout } from '../../core/rollout/state/rollout.ts';
import { instanceChangesOf } from '../../core/rollout/summary.ts';
import { Conflict, openTable } from '../../core/store/table.ts';
import { addToHistory, readHistory } from '../../core/workflow/documents/history.ts';
import { readRun, runsAmong, writeRun } from '../../core/workflow/documents/runs.ts';
import { allowing, platformOf, settled, useVirtualTime } from '../gateway/support.ts';

useVirtualTime();

const HOSTS = 2500;
const SERVICES = 300;
const START = Date.parse('2030-01-01T00:00Z');
const group = 'production-ecs-hosts';

const noise = createHash('shake256', { outputLength: 4_000_000 }).update('size').digest('hex');
let used = 0;
function hex(length) {
  used += length;
  return noise.slice(used - length, used);
}
const below = (limit) => Number.parseInt(hex(5), 16) % limit;
const many = (length, make) => Array.from({ length }, (_, n) => make(n));
const polls = many(600, (n) => START + n * 15_000 + below(5000));
const near = (n, step) => polls[Math.floor(n / 250) * 50 + step * 6 + below(6)];
const service = (n) => `team-${n % 20}-service-${n}`;
const revision = (n) => `${service(n)}:${100 + n}`;

function host(n, side, lifecycle, state, milestones) {
  const times = Object.fromEntries(milestones.map((name, step) => [name, near(n, step)]));
  const source = `lt-0123456789abcdef0:${side === 'old' ? 1 : 2}`;
  return { id: `i-0${hex(16)}`, group, side, source, lifecycle, state, times };
}

function build({ serving = 0, draining = 0, gone = 0, fresh = 0, tasks, jobs = 0 }) {
  const state = (n) => ({ is: 'draining', why: 'victim', since: near(n, 2), passed: [] });
  const old = many(serving, (n) => host(n, 'old', 'InService', { is: 'serving' }, ['served', 'busy']));
  const leaving = many(draining, (n) => host(n, 'old', 'Terminating:Wait', state(n), ['served', 'busy', 'draining']));
  const left = many(gone, (n) => host(n, 'old', 'Terminated', { is: 'gone' }, ['served', 'busy', 'draining', 'gone']));
  const milestones = ['launched', 'targeted', 'proven', 'admitted', 'served', 'busy'];
  const added = many(fresh, (n) => host(n, 'new', 'InService', { is: 'serving' }, milestones));
  const live = [...old, ...leaving, ...added];
  const forgotten = left.splice(0, Math.max(0, live.length + gone - 3000)).map(({ id }) => id);
  const task = () => [hex(10), below(SERVICES), START / 1000 - below(86_400)];
  const memory = recall({
    hosts: Object.fromEntries(live.map(({ id }) => [id, { ref: hex(32), tasks: many(tasks, task) }])),
    kinds: many(SERVICES, (n) => ({ service: service(n), revision: revision(n) })),
    done: many(12_000, () => hex(10)),
  });
  return {
    ...newRollout([group], START),
    hosts: Object.fromEntries([...left, ...live].map((each) => [each.id, each])),
    forgotten,
    orchestrator: withinBounds(memory, new Set(leaving.map(({ id }) => id))),
    undo: [
      ...[...old, ...added].map(({ id }) => ({ of: 'protection', group, host: id, from: false })),
      ...leaving.map(({ id }) => ({ of: 'drain', group, host: id })),
    ],
    jobs: live.slice(0, jobs).map(({ id }, n) => {
      return { host: id, key: 'batch:quorum', kind: 'run', since: near(n, 0), askedAt: near(n, 1), ref: hex(32) };
    }),
    evidence: {
      hostProven: true,
      services: many(SERVICES, (n) => ({
        name: service(n),
        targetGroups: [`arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/${service(n)}/${hex(16)}`],
        trusted: [revision(n)],
        old: { crashes: [[revision(n), below(9)]], seconds: below(1e6) },
        slowestStart: below(300),
        mostOnNew: below(300),
      })),
      crashes: many(300, (n) => {
        const reason = `CannotPullContainerError: failed to resolve ref sha256:${hex(64)}`;
        return { task: hex(32), host: live[n].id, revision: revision(n), at: START + below(1e6), reason };
      }),
    },
    samples: polls.slice(0, 400).map((at) => ({ at, inService: HOSTS + below(250), tasks: below(1e5) })),
  };
}

/** With the only rights on the table that the service has. */
function emptyTable() {
  const { gateway, platform, call } = platformOf({});
  platform.tables.create({ name: 't', partitionKey: 'pk', sortKey: 'sk' });
  const actions = ['dynamodb:GetItem', 'dynamodb:PutItem', 'dynamodb:Query'];
  const role = allowing(actions, 'arn:aws:dynamodb:us-east-1:111122223333:table/t');
  const place = { account: '111122223333', region: 'us-east-1', partition: 'aws' };
  const aws = connect(place, gateway.connect(role).clientSettings);
  const put = (Item) =>
    call('dynamodb:PutItem', {
      TableName: 't',
      Item: { ...Item, gzip: { B: Buffer.from(Item.gzip.B).toString('base64') } },
    });
  return {
    table: openTable(aws, 't'),
    client: aws.client(DynamoDBClient),
    put,
    items: () => platform.tables.items('t'),
  };
}

const runOf = (progress) => ({ id: 'large', stage: 'changing', request: {}, progress });

test('the run of 2,500 hosts that all drain at once, with 30 tasks and a step each, is stored and read whole', async () => {
  const { table, items } = emptyTable();
  const run = runOf(build({ draining: HOSTS, fresh: HOSTS, tasks: 30, jobs: HOSTS }));
  const { body } = await settled(writeRun(table, run, 0));
  const stored = JSON.stringify(body);
  expect(JSON.stringify((await settled(readRun(table, 'large'))).body) === stored).toBe(true);
  expect(JSON.stringify(runsAmong(items())) === `[${stored}]`).toBe(true);
  // A transaction holds ten.
  expect(items()).toHaveLength(4);
});

test('the record of 2,500 hosts that replaced 2,500 fits one item, with every ID', async () => {
  const { table, items } = emptyTable();
  const instances = instanceChangesOf(build({ gone: HOSTS, fresh: HOSTS, tasks: 0 }));
  await settled(addToHistory(table, { record: { id: 'large', fleet: 'web', startedAt: '2030', instances } }));
  const [{ record }] = await settled(readHistory(table, 'web'));
  expect([record.instances.added.length, record.instances.removed.length]).toEqual([HOSTS, HOSTS]);
  expect(items().map(({ gzip }) => gzip.B.length < 100_000)).toEqual([true]);
});

const KEY = { pk: 'p', sk: 's' };
const large = (name: string) => ({ name, filler: noise.slice(name.length, 800_000) });

test('a conflicting write changes no part, and a document that shrinks leaves its parts behind', async () => {
  const { table, items } = emptyTable();
  await settled(table.put(KEY, large('first'), 0));
  await settled(table.put(KEY, large('winner'), 1));
  await expect(settled(table.put(KEY, large('the loser'), 1))).rejects.toBeInstanceOf(Conflict);
  expect(items().map(({ revision }) => revision.N)).toEqual(['2', '2']);
  expect((await settled(table.list('p'))).map(({ body }) => body.name)).toEqual(['winner']);
  await settled(table.put(KEY, 'small', 2));
  expect((await settled(table.get(KEY))).body).toBe('small');
});

test('a read that a write overtakes starts again, and mixes no revisions', async () => {
  const { table, client, put, items } = emptyTable();
  await settled(table.put(KEY, large('first'), 0));
  const [earlier] = items();
  await settled(table.put(KEY, large('the second'), 1));
  const [later] = items();
  await put(earlier);
  await expect(settled(table.get(KEY))).rejects.toThrow('has lost one of its parts');

  const send = client.send.bind(client);
  vi.spyOn(client, 'send').mockImplementationOnce((command) => send(command).finally(() => put(later)));
  expect((await settled(table.get(KEY))).body.name).toBe('the second');
});
