import { gone, held, known, old, proving, serving } from '../kit/index.ts';
import { saying, table } from '../kit/table.ts';

const ARN = 'arn:targetgroup/shop/1';
const targets = (o1, o2, n1) => ({ hosts: { o1: { target: o1 }, o2: { target: o2 }, n1: { target: n1 } } });
const kept = { web: { uncheckedTargets: [] }, warnings: [] };
const dropped = {
  web: { uncheckedTargets: [ARN] },
  rollout: { warnings: [{ code: 'target-unchecked', message: saying('group shop,') }] },
};
const alone = (reason) => ({
  hosts: { o1: gone(), o2: gone() },
  snapshot: { targets: new Map([[ARN, known(new Map([['n1', { state: 'unused', reason }]]))]]) },
});

table(
  "a target group's health check",
  { hosts: { o1: old(), o2: old(), n1: proving() }, web: { targetGroupArns: [ARN] } },
  [
    ['applies if an old host is healthy in it', targets('healthy', 'unhealthy'), kept],
    ['applies if a new host is healthy in it', targets('unhealthy', 'unhealthy', 'healthy'), kept],
    ['is skipped, with a warning, if no old host is healthy in it', targets('unused', 'unhealthy'), dropped],
    ["applies while an old host's target is still initial", targets('initial', 'unhealthy'), kept],
    ['applies if the reply leaves out an old host', targets(undefined, 'unhealthy'), kept],
    ['applies while target health cannot be read', { snapshot: { targets: new Map() } }, kept],
    [
      'is not skipped because new hosts are unhealthy in it',
      { hosts: { o1: serving({ target: 'unhealthy' }), o2: gone() } },
      kept,
    ],
    [
      'is not skipped while no host is going through its checks',
      { hosts: { ...targets('unused', 'unused').hosts, n1: held() } },
      kept,
    ],
    [
      'gives only one warning when it is skipped',
      { ...targets('unused', 'unused'), web: { progress: { uncheckedTargets: [ARN] } } },
      { web: { uncheckedTargets: [ARN] }, warnings: [] },
    ],
    ['is skipped in an empty group if no load balancer uses the target group', alone('Target.NotInUse'), dropped],
    ['is skipped in an empty group if health checks are disabled', alone('Target.HealthCheckDisabled'), dropped],
    ['applies in an empty group if the target is unused for another reason', alone('Target.Timeout'), kept],
  ],
);
