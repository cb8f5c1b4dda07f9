import { GONE, type Host, type Progress } from './progress.ts';

export const isWarm = (host: Host): boolean => host.state.startsWith('Warmed');
export const isServing = (host: Host): boolean => host.state === 'InService';

/** A host that a scale-in returns to the warm pool looks like a launch, but waits on the termination hook. */
const isReturningToPool = (host: Host): boolean => host.hasServed === true && host.state.startsWith('Warmed:Pending');

export const isLaunching = (host: Host): boolean => host.state.includes('Pending') && !isReturningToPool(host);

/** An instance that a lifecycle policy retains is no longer the group's. */
export const isLeaving = (host: Host): boolean =>
  (host.state.includes('Terminating') && !host.state.endsWith('Retained')) || isReturningToPool(host);

export const isHeld = (host: Host): boolean => host.state.endsWith(':Wait');

/** Once admitted, a host cannot be turned away, even while the group's own hook still holds it. */
export const isAtGate = (host: Host): boolean => isLaunching(host) && host.admittedAt === undefined;

/** The group's hosts that Auto Scaling still lists, warm ones too. */
export function hostsOf(progress: Progress, group: string): Host[] {
  return Object.values(progress.hosts).filter((host) => host.group === group && host.state !== GONE);
}

/** The side that the current direction launches. */
export function incomingSide(progress: Progress): Host['side'] {
  return progress.direction === 'forward' ? 'new' : 'restored';
}
