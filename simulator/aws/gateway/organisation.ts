// What the simulated accounts share: the roles that can be assumed, and the way to each account.
import type { PolicyDocument } from '../iam/index.ts';
import type { Place } from '../place.ts';
import { NotModelled } from '../service.ts';
import type { Dispatch } from './dispatch.ts';
import type { Principal } from './principal.ts';

export interface Role {
  arn: string;
  trust: PolicyDocument;
  principal: Principal;
}

const keyOf = ({ account, region }: Place): string => `${account} ${region}`;

export class Organisation {
  private readonly dispatchers = new Map<string, Dispatch>();
  private readonly roles = new Map<string, Role[]>();
  /** The role of each open session, by its access key. Sessions do not expire. */
  private readonly sessions = new Map<string, Role>();

  join(place: Place, dispatch: Dispatch): void {
    this.dispatchers.set(keyOf(place), dispatch);
  }

  /** Replaces the roles of the stack in that place. */
  deploy(place: Place, roles: Role[]): void {
    this.roles.set(keyOf(place), roles);
  }

  role(arn: string): Role | undefined {
    return [...this.roles.values()].flat().find((role) => role.arn === arn);
  }

  /** Opens a session for the role, and returns its access key. */
  openSession(role: Role): string {
    const [known] = [...this.sessions].find(([, each]) => each === role) ?? [];
    const accessKeyId = known ?? `ASIA${String(this.sessions.size + 1).padStart(16, '0')}`;
    this.sessions.set(accessKeyId, role);
    return accessKeyId;
  }

  /** Who a call with a session's key is from, and where it arrives. Undefined for any other key. */
  route(accessKeyId: string, region: string): { principal: Principal; dispatch: Dispatch } | undefined {
    const role = this.sessions.get(accessKeyId);
    if (!role) return undefined;
    const account = role.arn.split(':')[4] ?? '';
    const dispatch = this.dispatchers.get(keyOf({ account, region }));
    if (!dispatch) throw new NotModelled(`The world has no account ${account} in ${region}.`);
    return { principal: role.principal, dispatch };
  }
}
