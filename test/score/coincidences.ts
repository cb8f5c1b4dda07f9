// Everyday events that happen to fall into a refresh. None of them says anything about the new AMI.
import { MINUTE, NEW_AMI, OLD_AMI, type Scenario } from '../support/scenario.ts';
import type { Draw } from './draw.ts';

export interface Occasion {
  scenario: Scenario;
  draw: Draw;
  at: number;
  /** One of the world's replica services. */
  service: string;
  /** Chooses by the seed. */
  pick<T>(...options: T[]): T;
}

export interface Coincidence {
  add(occasion: Occasion): unknown;
  /** `tasks`: services that run from the start. `hosts`: a group that is not empty. */
  needs?: 'tasks' | 'hosts';
  /** The hosts that it takes away by itself. They are not counted as lost to a broken AMI. */
  takesHosts?: number;
}

const GROUP = 'shop-hosts';

const UNSUPPORTED_ZONE =
  'Your requested instance type (m6i.large) is not supported in your requested Availability Zone (us-east-1e).';

const CALLS = [
  'autoscaling:DescribeAutoScalingGroups',
  'autoscaling:DescribeInstanceRefreshes',
  'autoscaling:CompleteLifecycleAction',
  'ec2:DescribeInstances',
  'ecs:DescribeContainerInstances',
  'ecs:DescribeServices',
  'ecs:ListTasks',
  'ecs:UpdateContainerInstancesState',
  'ssm:SendCommand',
];

const lasting = (from: number, seconds: number) => ({ from, until: from + seconds });

function crashes({ scenario, service }: Occasion, fields: object): void {
  scenario.world.faults.push({ kind: 'service-flaky', service, ...fields });
}

function scaleService({ scenario, draw, at, service }: Occasion, change: number): void {
  const tasks = draw.services.find(({ name }) => name === service)?.tasks ?? 1;
  scenario.event(at, 'scale', { service, desired: Math.max(1, tasks + change) });
}

export const COINCIDENCES = {
  'a deploy': { needs: 'tasks', add: ({ scenario, at, service }) => scenario.event(at, 'deploy', { service }) },
  'several deploys': {
    needs: 'tasks',
    add({ scenario, at, service }) {
      for (const minutes of [0, 4, 8, 12]) scenario.event(at + minutes * MINUTE, 'deploy', { service });
    },
  },
  'a bad deploy that is taken back': {
    needs: 'tasks',
    add: ({ scenario, at, service, pick }) =>
      scenario.event(at, 'deploy', { service, broken: true, seconds: pick(120, 300, 600) }),
  },
  'a service scales out': { needs: 'tasks', add: (occasion) => scaleService(occasion, 2) },
  'a service scales in': { needs: 'tasks', add: (occasion) => scaleService(occasion, -1) },
  'the group scales out': {
    needs: 'hosts',
    add: ({ scenario, draw, at, pick }) =>
      scenario.event(at, 'scale', { group: GROUP, desired: draw.hosts + pick(1, 2) }),
  },
  'the group scales in': {
    needs: 'hosts',
    takesHosts: 1,
    add: ({ scenario, draw, at }) =>
      scenario.event(at, 'scale', { group: GROUP, desired: Math.max(1, draw.hosts - 1) }),
  },
  'one unlucky boot': {
    add: ({ scenario, draw, pick }) =>
      scenario.fault('boot-fails', { launches: [Math.min(draw.hosts, pick(1, 2, 3))] }),
  },
  'one unrelated crash': {
    needs: 'tasks',
    add: (occasion) => crashes(occasion, { every: 1, ...lasting(occasion.at, 2) }),
  },
  // Without `from`, the crashes reach back into the hour before the refresh.
  'a crash in the hour before': { needs: 'tasks', add: (occasion) => crashes(occasion, { every: 3600, until: 1 }) },
  'a flaky service': {
    needs: 'tasks',
    add(occasion) {
      const { fault } = occasion.draw;
      const every = occasion.pick(300, 600, 1200);
      // If the service's tasks never lived to the age at which the AMI breaks them, the AMI would not be broken at all.
      const masksTheFault = fault?.service === occasion.service && every <= (fault.after ?? 0);
      crashes(occasion, { every: masksTheFault ? 1200 : every });
    },
  },
  'an incident on all hosts': {
    needs: 'tasks',
    add: (occasion) => crashes(occasion, { every: 10, ...lasting(occasion.at, occasion.pick(60, 120)) }),
  },
  'a Spot reclaim of a new host': { add: ({ scenario, at }) => scenario.event(at, 'spot', { imageId: NEW_AMI }) },
  'a Spot reclaim of an old host': {
    needs: 'hosts',
    takesHosts: 1,
    add: ({ scenario, at }) => scenario.event(at, 'spot', { imageId: OLD_AMI }),
  },
  'a rebalancing': {
    needs: 'hosts',
    takesHosts: 1,
    add: ({ scenario, at }) => scenario.event(at, 'rebalance', { group: GROUP }),
  },
  'a failed launch that nobody asked for': {
    add: ({ scenario, at }) => scenario.event(at, 'failed-launch', { group: GROUP, message: UNSUPPORTED_ZONE }),
  },
  'a reboot': {
    add: ({ scenario, draw, pick }) => scenario.fault('boot-reboots', { launches: [Math.min(draw.hosts, pick(1, 2))] }),
  },
  'AWS errors for a while': {
    add: ({ scenario, at, pick }) =>
      scenario.fault('call-fails', {
        operation: pick(...CALLS),
        code: 'InternalFailure',
        ...lasting(at, pick(1, 5, 15) * MINUTE),
      }),
  },
  'throttling for a while': {
    add: ({ scenario, at }) => scenario.fault('throttle', { rate: 0.3, ...lasting(at, 10 * MINUTE) }),
  },
  'a stop and a restart': {
    add: ({ scenario, at, pick }) => scenario.event(at, 'stop', { fleet: 'shop' }).execute(at + pick(15, 30) * MINUTE),
  },
  'an outage that hits both AMIs': {
    add({ scenario, draw, at, pick }) {
      const ofEcs = draw.services.length > 0 ? ['agent-never-registers', 'tasks-crash'] : [];
      const kind = pick('boot-fails', 'launch-fails', ...ofEcs);
      const period = lasting(at, pick(20, 40, 60) * MINUTE);
      for (const imageId of [OLD_AMI, NEW_AMI]) scenario.fault(kind, { imageId, ...period });
    },
  },
} satisfies Record<string, Coincidence>;
