// Auto Scaling adds an instance to its target groups only after the launch hook, so the gate adds it itself.
import type { Target } from '../../aws/targets.ts';
import { isServing } from '../hosts.ts';
import type { Host } from '../progress.ts';
import type { Turn } from './turn.ts';

function targetsOf(turn: Turn, host: Host): [arn: string, target: Target | undefined][] {
  return turn.group.targetGroupArns.map((arn) => [arn, turn.snapshot.targets.get(arn)?.get(host.id)]);
}

/** What keeps the host from being a healthy target, or undefined if nothing does. */
export function targetProblem(turn: Turn, host: Host): string | undefined {
  for (const [arn, target] of targetsOf(turn, host)) {
    if (target?.state === 'healthy' || provesNothing(turn, arn, target)) continue;
    const detail = [target?.reason, target?.description].filter(Boolean).join(': ');
    return `${target?.state ?? 'not registered'} in target group ${arn.split('/')[1]}${detail && ` (${detail})`}`;
  }
  return undefined;
}

/** No load balancer may use the group, or ECS may fill it with dynamic ports, where an instance's own port is never healthy. */
function provesNothing(turn: Turn, arn: string, own: Target | undefined): boolean {
  const { leg } = turn.progress;
  if (leg.uncheckedTargets?.includes(arn)) return true;
  const targets = turn.snapshot.targets.get(arn);
  const current = turn.hosts.filter((host) => isServing(host) && host.side !== 'new').map(({ id }) => targets?.get(id));
  const isUnused = own?.reason === 'Target.NotInUse' || own?.reason === 'Target.HealthCheckDisabled';
  const noneIsHealthy = current.every(
    (target) => target !== undefined && target.state !== 'healthy' && target.state !== 'initial',
  );
  if (
    !noneIsHealthy ||
    (current.length === 0 && !isUnused) ||
    turn.hosts.some(({ id }) => targets?.get(id)?.state === 'healthy')
  )
    return false;
  leg.uncheckedTargets = [...(leg.uncheckedTargets ?? []), arn];
  turn.warn(
    'target-unchecked',
    `No current instance is healthy in target group ${arn.split('/')[1]}, so new ones were not held to it.`,
  );
  return true;
}

export function joinTargets(turn: Turn, host: Host): void {
  host.targetedAt ??= turn.now;
  if (targetsOf(turn, host).some(([, target]) => !target)) turn.doTo(host, 'register-targets');
}

/** Whether the host has left every target group, and its connections have drained. */
export function leaveTargets(turn: Turn, host: Host): boolean {
  if (host.targetedAt === undefined) return true;
  const states = targetsOf(turn, host).flatMap(([, target]) => target?.state ?? []);
  if (states.some((state) => !state.endsWith('draining'))) turn.doTo(host, 'deregister-targets');
  if (states.length === 0 && turn.snapshot.targets.size === turn.group.targetGroupArns.length) return true;
  host.waitingFor = 'its connections to drain';
  turn.pollIn(10);
  return false;
}
