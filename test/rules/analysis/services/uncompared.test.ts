import {
  ago,
  atRest,
  control,
  crash,
  failedCheck,
  held,
  old,
  pointedBack,
  RESTORED,
  record,
  service,
  serving,
  stopping,
  task,
} from '../../kit/index.ts';
import { saying, table } from '../../kit/table.ts';

const crashesAt = (revision, ...secondsAgo) => secondsAgo.map((seconds) => crash('n1', seconds, { revision }));
const given = (crashes, more = {}) => ({ evidence: { crashes, services: [record('api', more)] } });
const loop = crashesAt('api:2', 610, 300, 10);
const goesOn = { verdict: undefined };
const awaitsControl = {
  cause: 'tasks-failing',
  message: saying('api keep crashing', 'Essential container'),
  verdict: { blamesImage: false, failedCheck: { check: 'tasks', group: 'web', services: ['api'], afterSeconds: 20 } },
};

table(
  'a crash loop that the old hosts say nothing about',
  { hosts: { o1: old(), n1: serving() }, services: [service()], ...given(loop) },
  [
    ['stops the refresh after ten minutes, and blames nothing yet', {}, awaitsControl],
    ['asks the control to run the same revision', {}, { verdict: { failedCheck: { revision: 'api:2' } } }],
    ['is given ten minutes to stop by itself', given(crashesAt('api:2', 609, 300, 10)), goesOn],
    ['takes three crashes', given(crashesAt('api:2', 610, 10)), goesOn],
    [
      'is a bad deploy if it crashes on old hosts too',
      given(loop, { old: { crashes: [['api:2', 1]], seconds: 36_000 } }),
      goesOn,
    ],
    ['is a bad deploy if an earlier revision keeps running', { hosts: { n1: { tasks: [task()] } } }, goesOn],
    ['is judged only at a survey', { snapshot: { survey: false }, clock: { surveyAt: ago(-14) } }, goesOn],
    [
      'includes any loop in a refresh that began with no old host',
      given(crashesAt('api:1', 610, 300, 10), { old: { crashes: [], seconds: 0 } }),
      awaitsControl,
    ],
    [
      'does not include one that can be compared',
      given(crashesAt('api:1', 610, 300, 10)),
      { ...goesOn, rollout: { hosts: { n1: { failure: { check: 'tasks' } } } } },
    ],
  ],
);

const verdict = {
  ...failedCheck('tasks', { services: ['api'], afterSeconds: 20, revision: 'api:2' }),
  blamesImage: false,
};
const running = (revision) => ({ hosts: { r1: held({ ...RESTORED, tasks: [task('api', 100, { revision })] }) } });

table('the control of such a loop', { phase: control({ verdict }), web: pointedBack(atRest()), hosts: { o1: old() } }, [
  ['blames the change if the same revision lasts', running('api:2'), { verdict: { blamesImage: true } }],
  ['is not passed by another revision', running('api:3'), { phase: 'control', control: undefined }],
  [
    'blames nothing if it cannot be run',
    { config: { mayLaunchControl: false } },
    { control: { result: 'unavailable' }, verdict: { blamesImage: false }, message: saying('is not quarantined') },
  ],
  [
    'comes after the rollback of hosts that ran the change before the refresh',
    { phase: stopping({ verdict, stoppedAt: ago(60) }), hosts: { n1: serving({ times: { launched: undefined } }) } },
    { phase: 'returning' },
  ],
]);
