// The variables that a fleet's user data can use: the built-in ones, its `discover` lookups and its `userData.vars`.
import type { Fleet, Json } from './fleet.ts';

export interface RenderFacts {
  region: string;
  imageId: string;
}

/** The variables that every user data file of the fleet has without declaring them. */
export function builtInVariables(fleet: Fleet, facts: RenderFacts): Record<string, Json> {
  return {
    fleet: fleet.name,
    region: facts.region,
    image_id: facts.imageId,
    ...(fleet.cluster && { cluster_name: fleet.cluster }),
  };
}

export function builtInNames(fleet: Fleet): string[] {
  return Object.keys(builtInVariables(fleet, { region: '', imageId: '' }));
}

export function variableNames(fleet: Fleet): string[] {
  return [...new Set([...builtInNames(fleet), ...Object.keys(fleet.discover), ...Object.keys(fleet.userData.vars)])];
}
