// What a modelled AWS service looks like to the gateway, which does the wire format, IAM, rate limits and latency.

/** An error reply. `code` is the code on the wire, such as `InstanceRefreshInProgress`. */
export class AwsError extends Error {
  override readonly name = 'AwsError';
  readonly code: string;
  readonly status: number;
  /** Further members of a JSON reply. */
  readonly details: object;

  constructor(code: string, message: string, status = 400, details = {}) {
    super(message);
    this.code = code;
    this.status = status;
    this.details = details;
  }
}

/** The model was asked for something that it does not know. This ends the simulation; it is never sent as a reply. */
export class NotModelled extends Error {
  override readonly name = 'NotModelled';
}

export interface Permission {
  /** Such as `ecs:UpdateContainerInstancesState`. */
  action: string;
  /** An ARN, or `*` for an action that AWS does not scope to a resource. */
  resource: string;
  /** The condition keys that AWS supplies for this action. */
  context?: Record<string, string | string[]>;
}

export interface Caller {
  arn: string;
  /**
   * Whether the caller has this permission. It is for checks that AWS makes inside an operation, such as Auto Scaling's
   * check that the caller could call RunInstances.
   */
  may(permission: Permission): boolean;
}

// biome-ignore lint/suspicious/noExplicitAny: a service holds operations of many input and output types
export interface Operation<Input = any, Output = any> {
  /** The input fields that the model understands. Any other is NotModelled. */
  fields: readonly (keyof Input & string)[];
  /** Whether this call changes anything; a dry run does not. */
  writes: boolean | ((input: Input) => boolean);
  /** The permissions that the caller must have. By default, the operation's own name on `*`. */
  needs?(input: Input): Permission[];
  /**
   * AWS's published rate limit. Operations that name the same `bucket` share it. By default, a burst of 100 and 20 a
   * second.
   */
  rate?: { burst: number; perSecond: number; bucket?: string };
  /** Input and output have the SDK's shapes: Date for times, Uint8Array for blobs. */
  run(input: Input, caller: Caller): Omit<Output, '$metadata'> | Promise<Omit<Output, '$metadata'>>;
}

/** Operations by name. */
export type AwsService = Record<string, Operation>;

/** Services by IAM prefix: `autoscaling`, `elasticfilesystem`, `states` and so on. */
export type AwsServices = Record<string, AwsService>;
