// Reads the EventBridge event that invoked the dispatcher (the function that starts automatic refreshes), to learn
// which fleets need a look.
import { type Image, readImages } from '../../aws/images.ts';
import { readParameters } from '../../aws/parameters.ts';
import type { RefreshService } from '../../workflow/service.ts';

/**
 * The little that the dispatcher takes from an EventBridge event. Events can be lost, repeated or reordered, so an
 * event only says where to look, and the account's current state decides what to do.
 */
export interface DispatchHint {
  trigger: 'event' | 'schedule';
  /** The AMI that became available. */
  imageId?: string;
  /** The parameter that changed. */
  parameter?: string;
  /** The fleet whose refresh ended. */
  ended?: string;
}

interface BusEvent {
  'detail-type'?: string;
  detail?: { ImageId?: string; State?: string; name?: string; input?: string | null };
}

export function hintOf(event: unknown): DispatchHint {
  const { 'detail-type': type, detail } = (event ?? {}) as BusEvent;
  if (type === 'Scheduled Event') return { trigger: 'schedule' };
  if (type === 'Parameter Store Change') return { trigger: 'event', parameter: detail?.name };
  if (type === 'Step Functions Execution Status Change') return { trigger: 'event', ended: fleetIn(detail?.input) };
  return { trigger: 'event', imageId: detail?.State === 'available' ? detail.ImageId : undefined };
}

/**
 * The fleet named in an execution's input. The input is always JSON, but Step Functions omits a large one from its
 * event.
 */
function fleetIn(input?: string | null): string | undefined {
  const fleet: unknown = JSON.parse(input ?? 'null')?.fleet;
  return typeof fleet === 'string' ? fleet : undefined;
}

/**
 * Returns the AMI that the event is about, if any. Throws if EC2 does not list it yet, since EC2's Describe calls are
 * eventually consistent. Lambda then delivers the event again, one and three minutes later.
 */
export async function requireVisible(
  { aws, deployment }: RefreshService,
  { imageId, parameter }: DispatchHint,
): Promise<Image | undefined> {
  const isUsedByFleet = parameter !== undefined && deployment.fleets.some(({ image }) => image.parameter === parameter);
  const expected = isUsedByFleet ? (await readParameters(aws, [parameter])).get(parameter)?.value : imageId;
  if (!expected?.startsWith('ami-')) return undefined;
  const [image] = await readImages(aws, [expected]);
  if (!image || image.state === 'pending') throw new Error(`EC2 does not list ${expected} as available yet.`);
  return image;
}
