import { expect } from 'vitest';
import { classifyLaunchFailure } from '../../../core/aws/errors.ts';
import {
  admitted,
  ago,
  gone,
  held,
  known,
  old,
  pointedBack,
  proving,
  returning,
  serving,
  terminating,
  trial,
} from '../kit/index.ts';
import { saying, table } from '../kit/table.ts';

const NO_KEY = 'Launching a new EC2 instance. Status Reason: Client.InvalidKMSKey.InvalidState';
const NO_CAPACITY =
  'Launching a new EC2 instance. Status Reason: We currently do not have sufficient m5.large capacity';
const ABANDONED =
  'Launching a new EC2 instance: i-0abc: Lifecycle Action with token 1 was abandoned: Lifecycle Action Completed with ABANDON Result';
/** Newest first. */
const failures = (text, ...ages) => ({
  web: {
    reads: {
      failedLaunches: known(ages.map((age) => ({ startedAt: ago(age), text, ...classifyLaunchFailure(text) }))),
    },
  },
});
const waits = { verdict: undefined, waitingFor: 'a launch that keeps failing' };
const ignored = { verdict: undefined, waitingFor: expect.toSatisfy((what) => !what?.includes('failing')) };
const fails = {
  cause: 'launch-failed',
  verdict: { blamesImage: false },
  message: saying('web could not launch'),
};
const met = (times) => ({ hosts: { 'i-0abc': gone({ side: 'new', times: { served: undefined, ...times } }) } });

table('launches that fail', { hosts: { o1: old(), o2: old() } }, [
  ['get two minutes from the first', failures(NO_KEY, 5, 119), waits],
  ['fail the refresh after two minutes', failures(NO_KEY, 5, 120), fails],
  [
    'get longer while another launch is under way',
    { ...failures(NO_KEY, 500), hosts: { n1: proving() } },
    { verdict: undefined },
  ],
  ['fail the refresh at once when they exceed maxFailures', failures(NO_KEY, 1, 2, 3), fails],
  ['for lack of capacity get until readyTimeout, however many there are', failures(NO_CAPACITY, 1, 2, 599), waits],
  ['for lack of capacity fail the refresh at readyTimeout', failures(NO_CAPACITY, 600), fails],
  ['do not include a host that we rejected', { ...failures(ABANDONED, 500), ...met({ rejected: ago(9) }) }, ignored],
  [
    "include a host that the group's own hook abandoned",
    { ...failures(ABANDONED, 500), ...met({ admitted: ago(9) }) },
    fails,
  ],
  [
    "include a host that the group's own hook abandoned before we had answered ours",
    { ...failures(ABANDONED, 500), ...met({}) },
    fails,
  ],
  [
    "include a host that the group's own hook abandoned, and that we then drained",
    { ...failures(ABANDONED, 500), ...met({ draining: ago(9) }) },
    fails,
  ],
  [
    'do not include a host that a scale-in took',
    { ...failures('Launching a new EC2 instance: i-0abc: cancelled', 500), ...met({}) },
    ignored,
  ],
  [
    'include one that EC2 could not start',
    { ...failures('Launching a new EC2 instance: i-0abc: Client.InternalError', 500), ...met({}) },
    fails,
  ],
  [
    'can fail a rollback too',
    { ...failures(NO_KEY, 120), phase: returning(), hosts: { n1: serving() } },
    { cause: 'rollback-failed' },
  ],
  [
    'add no second verdict to a cancel',
    { ...failures(NO_KEY, 120), snapshot: { cancel: known({ by: 'ops' }) } },
    { cause: 'cancelled' },
  ],
  [
    'do not fail the rollback while another group is being rolled back',
    { ...failures(NO_KEY, 120), phase: returning({ group: 'jobs' }), jobs: pointedBack() },
    { cause: 'boot-failed' },
  ],
]);

const stray = failures(NO_KEY, 300, 400, 500);

table('failed launches that the refresh never asked for', { ...stray, hosts: { o1: old(), o2: old() } }, [
  ['are ignored while a host is held', { phase: trial(), hosts: { n1: held() } }, { verdict: undefined }],
  ['are ignored while a host is on its way into service', { hosts: { n1: admitted() } }, ignored],
  [
    'are ignored once a later launch has entered service',
    { hosts: { n1: serving({ times: { served: ago(10) } }) }, web: { desired: 2 } },
    ignored,
  ],
  ['are ignored while an old host is leaving', { hosts: { o3: terminating() } }, ignored],
  [
    'are ignored if they came before the last old host went',
    { hosts: { o3: gone({ times: { gone: ago(299) } }), o4: gone() } },
    ignored,
  ],
  ['count if they came after the last old host went', { hosts: { o3: gone({ times: { gone: ago(300) } }) } }, fails],
  ["count whatever another group's hosts do", { jobs: {}, hosts: { j1: terminating({ group: 'jobs' }) } }, fails],
  ['are ignored once the group has all its new hosts', { hosts: { o1: serving(), o2: serving() } }, ignored],
  [
    'count if the group is short of new hosts',
    { web: { ...stray.web, desired: 3 }, hosts: { o1: serving(), o2: serving() } },
    fails,
  ],
]);

table('a group that needs a host', { hosts: { o1: old(), o2: old() } }, [
  ['says so while nothing is launching', {}, { waitingFor: 'Auto Scaling to launch an instance in web' }],
  ['does not say so while a host is booting', { hosts: { n1: proving() } }, { waitingFor: undefined }],
  ['does not say so while a host is leaving', { hosts: { o3: terminating() } }, { waitingFor: undefined }],
]);
