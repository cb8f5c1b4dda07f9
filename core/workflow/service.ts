// What the steps of a refresh, and the dispatcher that starts automatic ones, are given to work with: AWS clients, the
// table, the fleet file and a log. "The service" is fleet-refresh's own deployed stack.
import type { Aws } from '../aws/connection.ts';
import type { Deployment } from '../model/fleet.ts';
import type { Table } from '../store/table.ts';

/** Where the deployed service's parts are. */
export interface ServiceAddress {
  account: string;
  region: string;
  partition: string;
  /** The environment's name, if the fleet file has environments. */
  environment?: string;
  table: string;
  /** The stack did not make the table, so each deployment has to name it. */
  isExistingTable?: true;
  /** The permissions boundary from the fleet file, or `null` if it names none. */
  permissionsBoundary?: string | null;
  /** State machine ARNs. The first runs a refresh, and the second calls the Lambda function of a user's step. */
  refreshMachine: string;
  stepMachine: string;
  /** Function names. */
  commandFunction: string;
  notifyFunction: string;
}

export type Log = (level: 'INFO' | 'WARN' | 'ERROR', message: string, fields?: Record<string, unknown>) => void;

/**
 * The part of the service that can act on a refresh's stored state. The command line builds one from an operator's own
 * credentials.
 */
export interface ServiceConnection {
  aws: Aws;
  table: Table;
  address: ServiceAddress;
  log: Log;
}

/** Everything that code inside one of the Lambda functions works with. */
export interface RefreshService extends ServiceConnection {
  deployment: Deployment;
  /** Writes one CloudWatch metric to the log, in the `FleetRefresh` namespace. */
  metric(name: string, value: number, unit: 'Count' | 'Seconds', dimensions?: Record<string, string>): void;
}
