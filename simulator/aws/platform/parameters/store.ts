import type { Parameter, ParameterType } from '@aws-sdk/client-ssm';
import type { Context } from '../../context.ts';
import { arnOf, type Place, publicArnOf } from '../../place.ts';
import type { World } from '../../world/index.ts';
import { HIDDEN, longAgo } from '../resources.ts';

const VERSIONS_KEPT = 100;

export interface Draft {
  Name: string;
  Value: string;
  Type: ParameterType;
  DataType: string;
  Description?: string;
}

export interface ParameterVersion extends Draft {
  Version: number;
  LastModifiedDate: Date;
  /** When reads begin to see this version. Until then they give the one before. */
  visibleAt: number;
}

/** AWS's public parameters belong to no account. */
export function isPublic(name: string): boolean {
  return name.startsWith('/aws/');
}

export function parameterArn(place: Place, name: string): string {
  const resource = `parameter/${name.replace(/^\//, '')}`;
  return (isPublic(name) ? publicArnOf : arnOf)(place, 'ssm', resource);
}

/** Splits `name`, `name:selector` or the same with an ARN. An ARN hides whether a top-level name began with a slash. */
export function parseReference(place: Place, reference: string): { arn: string; selector: string | undefined } {
  const parts = reference.trim().split(':');
  if (parts[0] === 'arn' && parts.length >= 6) return { arn: parts.slice(0, 6).join(':'), selector: parts[6] };
  return { arn: parameterArn(place, parts[0] ?? ''), selector: parts[1] };
}

export class ParameterStore {
  readonly place: Place;
  readonly #context: Context;
  /** Versions by ARN, oldest first. */
  readonly #histories = new Map<string, ParameterVersion[]>();
  readonly #installed = new Set<string>();

  constructor(world: World, context: Context) {
    this.place = world;
    this.#context = context;
    for (const { Name, Value, Type, DataType, Version, LastModifiedDate = longAgo(world) } of world.Parameters) {
      const version = { Name, Value, Type, DataType, Version, LastModifiedDate, visibleAt: -Infinity };
      this.#histories.set(parameterArn(this.place, Name), [version]);
    }
  }

  /** The versions of a parameter that reads can see, oldest first. */
  history(reference: string): ParameterVersion[] {
    const versions = this.#histories.get(parseReference(this.place, reference).arn) ?? [];
    return versions.filter((version) => version.visibleAt <= Date.now());
  }

  find(reference: string): ParameterVersion | undefined {
    const { selector } = parseReference(this.place, reference);
    return this.history(reference).findLast(({ Version }) => selector === undefined || selector === String(Version));
  }

  valueOf(reference: string): string | undefined {
    return this.find(reference)?.Value;
  }

  /** The last version written, whether or not reads see it yet. */
  latest(name: string): ParameterVersion | undefined {
    return this.#histories.get(parameterArn(this.place, name))?.at(-1);
  }

  /** Writes a parameter as someone outside fleet-refresh would. */
  set(Name: string, Value: string): void {
    const { Type = 'String', DataType = 'text' } = this.latest(Name) ?? {};
    this.write({ Name, Value, Type, DataType });
  }

  /** Adds one of the stack's own parameters, which raises no event and is no part of the world. */
  install(Name: string, Value: string): void {
    this.#installed.add(Name);
    this.#append({ Name, Value, Type: 'String', DataType: 'text' }, 0);
  }

  write(draft: Draft, delayMs = 0): void {
    const operation = this.latest(draft.Name) ? 'Update' : 'Create';
    this.#append(draft, delayMs);
    if (delayMs === 0) this.#announce(draft, operation);
    else setTimeout(() => this.#announce(draft, operation), delayMs);
  }

  /** Rejects a value that fails validation. As on AWS, it is not stored, and only an EventBridge event says so. */
  reject(draft: Draft, exception: string): void {
    this.#announce(draft, this.latest(draft.Name) ? 'Update' : 'Create', exception);
  }

  snapshot(): Parameter[] {
    return [...this.#histories.values()]
      .flatMap((versions) => versions.slice(-1))
      .filter(({ Name }) => !this.#installed.has(Name))
      .map(({ Name, Value, Type, DataType, Version, LastModifiedDate }) => ({
        Name,
        Value: Type === 'SecureString' ? HIDDEN : Value,
        Type,
        DataType,
        Version,
        LastModifiedDate,
      }));
  }

  #append(draft: Draft, delayMs: number): void {
    const arn = parameterArn(this.place, draft.Name);
    const Version = (this.latest(draft.Name)?.Version ?? 0) + 1;
    const version = { ...draft, Version, LastModifiedDate: new Date(), visibleAt: Date.now() + delayMs };
    this.#histories.set(arn, [...(this.#histories.get(arn) ?? []), version].slice(-VERSIONS_KEPT));
  }

  #announce({ Name, Type, DataType }: Draft, operation: string, exception?: string): void {
    if (isPublic(Name)) return;
    this.#context.emit({
      source: 'aws.ssm',
      'detail-type': 'Parameter Store Change',
      resources: [parameterArn(this.place, Name)],
      detail: { operation, name: Name, type: Type, dataType: DataType, ...(exception && { exception }) },
    });
  }
}
