// The parts of a synthesized stack that do something when it runs.
import type { Principal } from '../../aws/gateway/index.ts';
import type { Role } from '../../aws/gateway/organisation.ts';
import type { Pattern } from '../events/pattern.ts';
import type { Definition } from '../states/definition.ts';

export interface StackFunction {
  name: string;
  arn: string;
  /** The file that the function's handler is in, without the extension. */
  module: string;
  timeoutSeconds: number;
  memoryMb: number;
  env: Record<string, string>;
  /** The files of the function's layers, by absolute path. */
  files: Record<string, string>;
  role: Principal;
  aliases: string[];
  /** The AWS services that its resource policy lets in, each from an ARN that may hold wildcards. */
  invokers: { service: string; sourceArn: string }[];
}

export interface StackMachine {
  name: string;
  arn: string;
  definition: Definition;
  role: Principal;
}

export interface StackRule {
  arn: string;
  pattern?: Pattern;
  everySeconds?: number;
  /** The functions that the rule invokes. `input` is a constant that replaces the event. */
  targets: { arn: string; input?: string }[];
}

export interface StackApi {
  arn: string;
  /** Function ARNs by route key, such as `POST /slack`. */
  routes: Map<string, string>;
  burst: number;
  perSecond: number;
}

export interface Stack {
  functions: StackFunction[];
  machines: StackMachine[];
  rules: StackRule[];
  api?: StackApi;
  roles?: Role[];
  tables: { name: string; partitionKey: string; sortKey: string }[];
  parameters: { name: string; value: string }[];
}
