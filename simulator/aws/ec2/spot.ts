// Spot interruptions: EC2 gives notice, and reclaims the instance two minutes later.
import type { Environment } from '../environment.ts';
import { AwsError } from '../service.ts';
import type { Machines } from './machines.ts';

const NOTICE_SECONDS = 120;

export const SPOT_RECLAIM = {
  Code: 'Server.SpotInstanceTermination',
  Message: 'Server.SpotInstanceTermination: Spot instance termination',
};

/** Interrupts the AMI's newest instance. That counts as a Spot instance from then on, however it was launched. */
export function interrupt(environment: Environment, machines: Machines, imageId: string): void {
  const machine = machines
    .all()
    .findLast((each) => each.imageId === imageId && each.state === 'running' && each.reclaimAt === undefined);
  if (!machine) throw new AwsError('InvalidInstanceID.NotFound', `No instance of ${imageId} is running.`);
  machine.isSpot = true;
  machine.reclaimAt = Date.now() + NOTICE_SECONDS * 1000;
  environment.context.record({ type: 'spot', id: machine.id });
  machines.emit('notice', machine);
  environment.work(NOTICE_SECONDS, () => {
    if (machine.stateReason) return;
    machines.powerOff(machine, 'terminated', SPOT_RECLAIM);
    machines.emit('reclaimed', machine);
  });
}
