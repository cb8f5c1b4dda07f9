import { type Aws, connect } from '../../core/aws/connection.ts';
import type { Deployment } from '../../core/model/fleet.ts';
import { openTable } from '../../core/store/table.ts';
import type { ServiceAddress, ServiceConnection } from '../../core/workflow/service.ts';
import { partitionOf } from '../aws/place.ts';
import type { Cloud } from './cloud.ts';

/** A person with full rights, inside a simulation. Their calls are not counted, and no fault hits them. */
export interface Operator extends ServiceConnection {
  cloud: Cloud;
  /** Updates the stack, as `cdk deploy` would. */
  deploy(deployment: Deployment): void;
}

export function administratorOf({ place, gateway, account }: Cloud): Aws {
  const { clientSettings } = gateway.connect(gateway.administrator);
  return connect({ ...place, partition: partitionOf(place) }, clientSettings, account.platform.slack.fetch);
}

export function operatorOf(cloud: Cloud, address: ServiceAddress, deploy: Operator['deploy']): Operator {
  const aws = administratorOf(cloud);
  return {
    aws,
    address,
    cloud,
    deploy,
    table: openTable(aws, address.table),
    log(level, message, fields) {
      const line = JSON.stringify({ level, message, ...fields });
      cloud.logs.push({ at: cloud.clock.elapsed(), functionName: 'operator', line });
    },
  };
}
