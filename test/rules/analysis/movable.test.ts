import { ago, held, old, service, serving, task } from '../kit/index.ts';
import { saying, table } from '../kit/table.ts';

const waitedFor = (seconds) => ({
  rollout: { inconclusive: { waitingFor: { of: 'movable', service: 'api' }, since: ago(seconds) } },
});

table(
  'a service that no drain can move',
  { hosts: { o1: old({ tasks: [task()] }), n1: held() }, services: [service('api', { isImmovable: true })] },
  [
    ['holds the next batch back', {}, { did: [], waitingFor: saying('minimumHealthyPercent', 'api') }],
    ['lets it go once its limits have changed', { services: [service()] }, { did: ['admit n1'] }],
    [
      'holds nothing back if no old host runs it',
      { hosts: { o1: { tasks: [] }, n0: serving({ tasks: [task()] }) } },
      { did: ['admit n1'] },
    ],
    [
      'rolls the refresh back in the end, with no blame',
      waitedFor(3000),
      { cause: 'drain-timeout', verdict: { blamesImage: false } },
    ],
  ],
);
