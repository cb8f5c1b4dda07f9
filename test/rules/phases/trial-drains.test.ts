import {
  ago,
  crash,
  drainingFor,
  failed,
  gone,
  held,
  old,
  onTrial,
  proving,
  service,
  serving,
  starting,
  task,
  terminating,
  trial,
} from '../kit/index.ts';
import { lacking, saying, table } from '../kit/table.ts';

const runs = (...services) => ({ tasks: services.map((name) => task(name)) });
const using = (tasks, memory) => ({ tasks, node: { uses: { cpu: 0, memory, gpus: 0 } } });
const hosts = (count) => ({ config: { trial: { hosts: count, duration: 120, required: false } } });
const drains = (ids) => ({ did: [`drain ${ids}`] });
const none = { did: [], phase: 'trial' };
const fleet = { o1: old(runs('a', 'a', 'a')), o2: old(runs('a', 'b')), o3: old(runs('c')), n1: held() };

table('the first hosts that a trial drains', { phase: trial(), hosts: fleet }, [
  ['cover the most services', {}, drains('o2')],
  ['together', { hosts: { n2: held() } }, drains('o2 o3')],
  ['and are no more than that takes', { hosts: { n2: held(), n3: held() } }, drains('o2 o3')],
  ['are the busiest among equals', { hosts: { o2: runs('b'), o3: runs('c', 'c', 'c', 'c') } }, drains('o3')],
  [
    'are at least trial.hosts',
    { ...hosts(2), hosts: { o2: runs('a'), o3: runs('a', 'a'), n2: held(), n3: held() } },
    drains('o1 o3'),
  ],
  [
    'are all of them at 100%',
    { ...hosts('100%'), hosts: { n2: held(), n3: held() } },
    { states: { o1: 'trial', o2: 'trial', o3: 'trial' } },
  ],
  ['are no more than the held hosts have room for', hosts(3), drains('o2')],
  ['leave room for a gap', { hosts: { n2: held() }, web: { desired: 4 } }, { states: { o2: 'trial', o3: 'serving' } }],
  ['need not cover a service that has landed by itself', { hosts: { n1: runs('a', 'b') } }, drains('o3')],
  [
    'do not count on tasks that landed on a degraded host',
    { hosts: { n2: held({ ...runs('a', 'b'), node: { disconnected: true } }) } },
    drains('o2'),
  ],
  [
    'need not cover a daemon',
    { services: [service('a'), service('b', { isDaemon: true }), service('c')] },
    drains('o1'),
  ],
  ['have an agent', { hosts: { o2: { node: { disconnected: true } } } }, drains('o1')],
  ['were not drained by someone else', { hosts: { o2: { node: { standing: 'closed' } } } }, drains('o1')],
  ['have tasks to move', { ...hosts(2), hosts: { o1: runs(), o3: runs(), n2: held() } }, drains('o2')],
  [
    'are all of them at 100%, even if one covers every service',
    { ...hosts('100%'), hosts: { o2: runs('a'), o3: runs('a', 'a'), n2: held() } },
    drains('o1 o3'),
  ],
  [
    'do not wait for a rejected host to drain',
    { hosts: { n2: failed({ state: drainingFor('rejected'), ...runs('a', 'b') }) } },
    drains('o2'),
  ],
]);

const young = (...services) => ({ tasks: services.map((name) => task(name, 10)) });
const since = (seconds) => ({ state: drainingFor('trial', seconds) });
const second = {
  phase: trial({ begunAt: ago(900) }),
  hosts: { o1: onTrial(), o2: old(runs('b')), o3: old(runs('a', 'a', 'a')), n1: held(young('a')) },
};
const mustStop = { services: [service('a'), service('b', { keepsTasks: false })] };
const late = { phase: trial({ begunAt: ago(900), since: ago(600) }) };

table('a further host', second, [
  ['is drained for a service that has not landed, if its tasks fit', {}, drains('o2')],
  ['is drained one at a time', { phase: trial({ begunAt: ago(900) }), hosts: { o4: old(runs('c')) } }, drains('o2')],
  ['is not while tasks are moving', { hosts: { o1: runs('a') } }, none],
  ['is not while a terminating host of a scale-in is draining', { hosts: { o0: terminating(runs('a')) } }, none],
  ['is not if those are bringing the service anyway', { hosts: { o1: runs('b'), n2: held() } }, none],
  ['is not if its tasks would not fit', { hosts: { o2: runs('b', 'b', 'b') } }, none],
  [
    'is drained if its tasks are small enough, though no other host runs as many',
    { hosts: { o2: using([task('b'), task('b'), task('b'), task('b')], 4000) } },
    drains('o2'),
  ],
  ['is not drained if its one task is too large for any other host', { hosts: { o2: using([task('b')], 5200) } }, none],
  [
    'is not drained if the other hosts have the memory free, but not the CPU',
    {
      hosts: {
        n1: { node: { uses: { cpu: 2000, memory: 0, gpus: 0 } } },
        o2: { node: { uses: { cpu: 100, memory: 2500, gpus: 0 } } },
      },
    },
    none,
  ],
  ['is if they just fit', { hosts: { o2: runs('b', 'b') } }, drains('o2')],
  ['is not if a service might lose tasks by it', mustStop, none],
  [
    'is if that service runs elsewhere',
    { services: [service('a', { keepsTasks: false }), service('b')] },
    drains('o2'),
  ],
  [
    'is, whatever the service, once the others have passed and a held host is spare',
    { ...mustStop, hosts: { n1: runs('a'), n2: held() } },
    drains('o2'),
  ],
  [
    'is not once a drain has got stuck',
    { phase: trial({ begunAt: ago(900), full: true }) },
    { ...none, rollout: { phase: { full: true } } },
  ],
  ['is for readyTimeout after the first drain', { ...late, hosts: { o1: since(599) } }, drains('o2')],
  ['is not after that', { ...late, hosts: { o1: since(600) } }, none],
  [
    'is for a service that crashed on a new host and went back to an old one',
    { phase: trial({ begunAt: ago(900) }), crashes: [crash('n1', 300, { service: 'b' })] },
    drains('o2'),
  ],
  ['is not once every service has landed', { hosts: { n1: young('a', 'b') } }, none],
]);

table(
  'a trial whose tasks all went to old hosts',
  {
    phase: trial({ begunAt: ago(900) }),
    hosts: {
      o1: onTrial(),
      o2: onTrial(),
      o3: old(runs('a')),
      o4: old(runs('a')),
      o5: old(runs('a')),
      n1: held(),
      n2: held(),
      n3: held(),
    },
  },
  [
    ['drains as many hosts again', {}, drains('o3 o4')],
    ['as far as the held hosts have room', { hosts: { n2: gone(), n3: gone() } }, drains('o3')],
  ],
);

const stuck = {
  phase: trial({ begunAt: ago(900) }),
  hosts: { o1: onTrial(), o2: onTrial({ ...since(90), ...runs('b') }), n1: held(runs('a')) },
};
const goesOn = { states: { o2: 'trial' }, rollout: { phase: lacking('full') } };
const takenBack = { phase: 'trial', states: { o1: 'trial', o2: 'serving' }, rollout: { phase: { full: true } } };

table('a drain that moves nothing', stuck, [
  ['is taken back when no replacement has started in 90 seconds', {}, takenBack],
  ['gets those 90 seconds', { hosts: { o2: since(89) } }, goesOn],
  ['goes on while a replacement is starting', { hosts: { n1: { tasks: [task('a'), starting('b')] } } }, goesOn],
  ['goes on if one has just turned healthy', { hosts: { o3: old({ tasks: [task('b', 89)] }) } }, goesOn],
  ['not if that was long ago', { hosts: { o3: old({ tasks: [task('b', 90)] }) } }, takenBack],
  ["not for another service's start", { hosts: { n1: { tasks: [starting('a')] } } }, takenBack],
  ['is taken back even if a held host is empty', { hosts: { n2: held() } }, takenBack],
  ['is taken back if nothing has landed at all', { hosts: { n1: runs() } }, takenBack],
  [
    "is not a terminating host's",
    { hosts: { o2: terminating({ state: { ...drainingFor('victim', 90), passed: [] } }), o3: onTrial() } },
    { states: { o2: 'victim' } },
  ],
]);

const stopsFirst = (...others) => ({
  services: [service('db', { keepsTasks: false }), ...others.map((name) => service(name))],
});

table(
  'a service that stops before it starts',
  {
    phase: trial(),
    ...stopsFirst('api'),
    hosts: { o1: old(runs('db', 'db')), o2: old(runs('api')), n1: held(), n2: held() },
  },
  [
    ['is not moved with those that start first', { hosts: { o3: old(runs('other')) } }, drains('o2')],
    ['is not moved while those are on their way', { hosts: { o2: onTrial(runs('api')) } }, none],
    ['is not moved until those have passed', { hosts: { o2: onTrial(runs()), n1: young('api') } }, none],
    ['is moved once they have', { hosts: { o2: onTrial(runs()), n1: runs('api') } }, drains('o1')],
    ['is moved at once if it is the only service', { ...stopsFirst(), hosts: { o2: runs() } }, drains('o1')],
    [
      'is moved with the others if every host of theirs runs it',
      { hosts: { o2: runs('api', 'db'), o3: old(runs('other')) } },
      drains('o2'),
    ],
  ],
);

const inZone = (zone) => ({
  node: { offers: { cpu: 2048, memory: 7600, gpus: 0, attributes: [], values: { 'ecs.availability-zone': zone } } },
});
const pinned = service('db', {
  constraints: ['attribute:ecs.os-type == linux', 'attribute:ecs.availability-zone == b'],
});

table(
  'a service that is tied to a zone',
  {
    phase: trial(),
    config: { trial: { required: true } },
    services: [service(), pinned],
    hosts: { o1: old(runs('db', 'db')), o2: old(runs('api')), n1: held(inZone('a')), n2: held(inZone('a')) },
  },
  [
    ['is not moved while no held host is in that zone', {}, drains('o2')],
    ['is moved once one is', { hosts: { n2: inZone('b') } }, drains('o1 o2')],
    [
      'is moved if the zone of a held host is not known',
      { hosts: { n2: { node: { offers: undefined } } } },
      drains('o1 o2'),
    ],
    [
      'waits for a later batch, even if no other service has passed',
      { services: [pinned], hosts: { o2: onTrial(runs()) } },
      { phase: 'rolling', rollout: { phase: { deferred: ['db'] } } },
    ],
    [
      'waits for a host of this batch that is still booting',
      { services: [pinned], hosts: { o2: onTrial(runs()), n2: proving() } },
      { phase: 'trial', waitingFor: saying('more new instances') },
    ],
  ],
);

table(
  'hosts that a forced refresh replaces',
  {
    phase: trial(),
    hosts: { n0: serving({ doomed: true, times: { launched: undefined }, tasks: [starting('a')] }), n1: held() },
  },
  [['are drained, though they run the change', {}, drains('n0')]],
);

table(
  'a trial in which some tasks have landed',
  {
    phase: trial({ begunAt: ago(900) }),
    hosts: {
      o1: onTrial(),
      o2: onTrial(),
      o3: old(runs('b', 'b', 'b')),
      o4: old(runs('c', 'c', 'c')),
      n1: held(runs('a', 'a', 'a')),
      n2: held(),
    },
  },
  [
    ['goes on one host at a time, though a held host is empty', {}, drains('o3')],
    [
      'counts its time for that from the first drain',
      { hosts: { o1: since(600) } },
      { states: { o3: 'serving', o4: 'serving' } },
    ],
    [
      'waits for a drain that is under way after another got stuck',
      { phase: trial({ begunAt: ago(900), full: true }), hosts: { o1: runs('a') } },
      none,
    ],
  ],
);

table('a slow drain is not taken back', stuck, [
  [
    'while the replacements of its tasks keep crashing',
    { evidence: { crashes: [crash('n1', 89, { service: 'b' })] } },
    goesOn,
  ],
  ['while one has long been starting', { hosts: { n1: { tasks: [task('a'), starting('b', 200)] } } }, goesOn],
]);
