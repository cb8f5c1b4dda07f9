// Auto Scaling adds an instance to its target groups only after the launch hook, so the gate adds it itself.
import type { Target } from '../../aws/targets.ts';
import type { Host } from '../progress.ts';
import type { Turn } from './turn.ts';

function targetsOf(turn: Turn, host: Host): [arn: string, target: Target | undefined][] {
  return turn.group.targetGroupArns.map((arn) => [arn, turn.snapshot.targets.get(arn)?.get(host.id)]);
}

/** What keeps the host from being a healthy target, or undefined if nothing does. */
export function targetProblem(turn: Turn, host: Host): string | undefined {
  for (const [arn, target] of targetsOf(turn, host)) {
    if (target?.state === 'healthy') continue;
    const name = arn.split('/')[1];
    const others = [...(turn.snapshot.targets.get(arn)?.values() ?? [])];
    const unchecked = target?.reason === 'Target.NotInUse' || target?.reason === 'Target.HealthCheckDisabled';
    if (!unchecked || others.some((other) => other.state === 'healthy')) {
      const detail = [target?.reason, target?.description].filter(Boolean).join(': ');
      return `${target?.state ?? 'not registered'} in target group ${name}${detail && ` (${detail})`}`;
    }
    turn.warn('target-unchecked', `No load balancer checks the health of target group ${name}, so it proved nothing.`);
  }
  return undefined;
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
