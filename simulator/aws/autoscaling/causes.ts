// A scaling activity's Cause, in Auto Scaling's exact words. On AWS only this text shows why an instance was
// terminated.

const DIFFERENCE = 'in response to a difference between desired and actual capacity';

/** As on AWS, each sentence starts with its time, and two spaces separate the sentences. */
function formatCause(...clauses: string[]): string {
  return clauses.map((clause) => `At ${new Date().toISOString().slice(0, 19)}Z ${clause}.`).join('  ');
}

const removed = (why: string): string => `an instance was taken out of service in response to ${why}`;

export const causes = {
  resize: (by: string, from: number, to: number) =>
    formatCause(`${by} changing the desired capacity from ${from} to ${to}`),
  scaleOut: (from: number, to: number) =>
    formatCause(`an instance was started ${DIFFERENCE}, increasing the capacity from ${from} to ${to}`),
  scaleIn: (id: string, from: number, to: number, isReused: boolean) =>
    formatCause(
      `an instance was taken out of service ${DIFFERENCE}, shrinking the capacity from ${from} to ${to}`,
      `instance ${id} was selected for ${isReused ? 'scale in to warm pool' : 'termination'}`,
    ),
  equilibrium: () => formatCause('group reached equilibrium'),
  replacement: () =>
    formatCause('an instance was launched in response to an unhealthy instance needing to be replaced'),
  refreshLaunch: () => formatCause('an instance was launched in response to an instance refresh'),
  rebalanceLaunch: () => formatCause("an instance was launched to aid in balancing the group's zones"),
  rebalanceTermination: () => formatCause("an instance was taken out of service to aid in balancing the group's zones"),
  refresh: () => formatCause(removed('an instance refresh')),
  launchFailure: () => formatCause(removed('a launch failure')),
  loadBalancer: () => formatCause(removed('an ELB system health check failure')),
  notRunning: () => formatCause(removed('an EC2 health check indicating it has been terminated or stopped')),
  user: (id: string, shrinking?: { from: number; to: number }) =>
    formatCause(
      `instance ${id} was taken out of service in response to a user request${shrinking ? `, shrinking the capacity from ${shrinking.from} to ${shrinking.to}` : ''}`,
    ),
} satisfies Record<string, (...parts: never[]) => string>;
