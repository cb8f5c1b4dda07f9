// Fixed names let roles, functions and state machines refer to each other without a cycle in the template.
import type { Place } from '../core/aws/connection.ts';
import type { FunctionName } from '../functions/catalog.ts';

export const STACK_NAME = 'FleetRefresh';
/**
 * The construct's ID is part of every logical ID in the stack. Changing it would make CloudFormation replace the table.
 */
export const CONSTRUCT_ID = 'Service';
export const SERVICE_NAME = 'fleet-refresh';

export const MACHINES = ['refresh', 'roll', 'step', 'fail-safe'] as const;
export type MachineName = (typeof MACHINES)[number];

export type RoleName = FunctionName | `${MachineName}-machine` | 'proofs';

export function functionName(name: FunctionName): string {
  return `${SERVICE_NAME}-${name}`;
}

export function logGroupName(name: FunctionName): string {
  return `/aws/lambda/${functionName(name)}`;
}

export function machineName(name: MachineName): string {
  return name === 'refresh' ? SERVICE_NAME : `${SERVICE_NAME}-${name}`;
}

export function arnIn({ partition, region, account }: Place, service: string, resource: string): string {
  return `arn:${partition}:${service}:${region}:${account}:${resource}`;
}

export function machineArn(place: Place, name: MachineName): string {
  return arnIn(place, 'states', `stateMachine:${machineName(name)}`);
}
