// Narrows an event to the fleets that it can affect. Every fleet raises events, so reading all fleets for each event
// would make the calls grow quadratically. The schedule still reads all fleets.
import type { Image } from '../../aws/images.ts';
import type { Deployment, Fleet } from '../../model/fleet.ts';
import { whyNotInRule } from '../../planning/images/rule.ts';

/**
 * The fleets whose image rule may match the AMI. Those with `follow` take their AMI from a launch template instead.
 * Fleets on an Image Builder pipeline wait for the pipeline's own event, which comes once the tests have passed.
 */
export function fleetsOfImage(fleets: readonly Fleet[], image: Image, account: string): Fleet[] {
  return fleets.filter((fleet) => !fleet.follow && !fleet.image.pipeline && !whyNotInRule(image, fleet.image, account));
}

/** The fleets that use the parameter. The event has its bare name, while a rule may have its ARN or add a label. */
export function fleetsOfParameter(fleets: readonly Fleet[], name: string): Fleet[] {
  return fleets.filter(({ image }) => image.parameter?.includes(name));
}

/**
 * The fleet whose refresh ended, and those that may have waited for it to prove an AMI, or to free its cluster or its
 * place among the `maxConcurrent` refreshes. Fleets start in the order of the fleet file, so those after the ended one
 * are the likeliest to be due, and come first.
 */
export function fleetsWaitingOn({ fleets, maxConcurrent }: Deployment, name: string): Fleet[] {
  const at = fleets.findIndex((fleet) => fleet.name === name);
  const ended = fleets[at];
  if (!ended) return fleets;
  return [...fleets.slice(at + 1), ...fleets.slice(0, at + 1)].filter(
    (fleet) =>
      fleet === ended ||
      maxConcurrent < fleets.length ||
      (fleet.cluster !== undefined && fleet.cluster === ended.cluster) ||
      fleet.after.some((rule) => rule.fleet === name),
  );
}

/** Adds to `some` the fleets that they come `after`, since they may take only the AMIs that those have proven. */
export function withUpstream(all: readonly Fleet[], some: readonly Fleet[]): Fleet[] {
  const names = new Set(some.flatMap(({ name, after }) => [name, ...after.map((rule) => rule.fleet)]));
  return all.filter(({ name }) => names.has(name));
}
