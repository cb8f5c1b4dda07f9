import type { Environment } from '../environment.ts';
import type { AwsService } from '../service.ts';
import { Images, imageOperations } from './images.ts';
import { instanceTypeOperations } from './instance-types.ts';
import { instanceOperations } from './instances.ts';
import { dryRunOperations, Launcher } from './launcher.ts';
import { Machines } from './machines.ts';
import { Network, networkOperations } from './network.ts';
import { templateReads } from './template-reads.ts';
import { templateWrites } from './template-writes.ts';
import { Templates } from './templates.ts';

export interface Ec2 {
  images: Images;
  templates: Templates;
  network: Network;
  launcher: Launcher;
  machines: Machines;
}

export function createEc2(environment: Environment, readParameter: (name: string) => string | undefined): Ec2 {
  const images = new Images(environment);
  const network = new Network(environment);
  const launcher = new Launcher(environment.world, images, network, readParameter);
  const machines = new Machines(environment, { images, network, launcher });
  return { images, templates: new Templates(environment), network, launcher, machines };
}

export function ec2Service(environment: Environment, ec2: Ec2): AwsService {
  return {
    ...imageOperations(environment, ec2.images),
    ...templateReads(environment, ec2),
    ...templateWrites(environment, ec2),
    ...dryRunOperations(ec2),
    ...instanceOperations(environment, ec2),
    ...instanceTypeOperations(environment),
    ...networkOperations(environment, ec2.network),
  };
}
