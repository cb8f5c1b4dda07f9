// The lint rule load-balancer-deadlock, for user data that waits until its own instance is healthy in a load balancer.
// Auto Scaling registers an instance there only after the launch hook lets it go, and the hook waits for the user data
// to end. The rule looks at the user data's commands (`calls`), in which UNKNOWN_TEXT stands for a value that is known
// only on the instance.
import { type Boot, type CommandCall, UNKNOWN_TEXT } from './boot.ts';
import { type LintFinding, lintError, lintWarning } from './finding.ts';

const WAITER = /\belb(?:v2)? .*\bwait (?:target|(?:any-)?instance)-in-service\b/;
const HEALTH_QUERY = /\belb(?:v2)? .*\bdescribe-(?:target|instance)-health\b/;
const REGISTRATION = /\belb(?:v2)? .*\bregister-(?:targets|instances-with-load-balancer)\b/;
const COMPUTED_TARGET = new RegExp(`--(?:targets|instances)[ =](?:Id=|InstanceId=)?${UNKNOWN_TEXT}`);
const READS_OWN_ID = /instance-id|ec2-?metadata|instance-identity/;

export const WAITS_FOR_LOAD_BALANCER: string =
  'A new instance joins its load balancer only after its user data has ended, so a wait for its own health there ' +
  'cannot succeed. Remove the wait: the gate waits for a healthy target itself.';

const commandLineOf = ({ name, args }: CommandCall): string => [name, ...args].join(' ');

function waitsForHealth(call: CommandCall): boolean {
  if (call.name !== 'aws' || call.detached) return false;
  return WAITER.test(commandLineOf(call)) || (call.loop !== undefined && HEALTH_QUERY.test(commandLineOf(call)));
}

/**
 * Whether the wait is certain to run, and either never ends or fails the script when it gives up. A call's `guard` is
 * the condition under which it runs. It is `timed` under `timeout`, `isTested` if the script looks at its exit status,
 * and `isFollowed` if more commands come after it.
 */
function isFatal(call: CommandCall): boolean {
  if (call.loop) return !call.loop.bounded && !call.loop.guarded && !call.timed;
  return call.guard === undefined && !call.isTested && (call.stopsOnError || !call.isFollowed);
}

export function checkLoadBalancerWaits({ calls }: Boot): LintFinding[] {
  if (calls.some((call) => REGISTRATION.test(commandLineOf(call)))) return [];
  const knowsOwnId = calls.some((call) => READS_OWN_ID.test(commandLineOf(call)));
  return calls.filter(waitsForHealth).map((call) => {
    // A wait that does not name the instance itself may be for another tier's instances, which is fine.
    const namesItself = knowsOwnId && COMPUTED_TARGET.test(commandLineOf(call));
    const report = namesItself && isFatal(call) ? lintError : lintWarning;
    return report('load-balancer-deadlock', call.loop?.line ?? call.line, WAITS_FOR_LOAD_BALANCER);
  });
}
