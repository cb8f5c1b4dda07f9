// Reads how hosts booted from their EC2 console output. A rollout does this only where SSM cannot reach the hosts. A
// host's entry is null until its console shows that cloud-init has ended.
import { forEachCall } from '../../aws/batches.ts';
import { isNamed, unless } from '../../aws/errors.ts';
import { readConsole } from '../../aws/evidence.ts';
import { parseConsole } from '../../host-report/console.ts';
import { NOT_READ, type Reader } from '../../model/read.ts';
import type { PollDependencies } from '../dependencies.ts';
import type { Snapshot } from '../snapshot.ts';

/** Each console takes a GetConsoleOutput call of its own, which returns up to 64 KB. */
const CONSOLES_PER_POLL = 25;

export async function readBootsFromConsoles(
  { aws }: PollDependencies,
  read: Reader,
  hostIds: string[],
): Promise<Snapshot['consoles']> {
  if (hostIds.length === 0) return NOT_READ;
  // EC2 can be slower than Auto Scaling to know of a new instance.
  const isTooNew = (error: unknown): boolean => isNamed(error, 'InvalidInstanceID.NotFound');
  return read("the hosts' consoles", async () => {
    const boots = await forEachCall(hostIds.slice(0, CONSOLES_PER_POLL), async (id) => {
      const text = await unless(isTooNew, readConsole(aws, id));
      return [id, parseConsole(text ?? '') ?? null] as const;
    });
    return new Map(boots);
  });
}
