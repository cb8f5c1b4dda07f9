// The account's task definitions.
import { arnOf } from '../place.ts';
import type { World } from '../world/index.ts';
import { lastName } from '../world/names.ts';
import type { Attributes } from './attributes.ts';
import { type GivenDefinition, needsOf, type TaskNeeds } from './needs.ts';

export interface Definition {
  arn: string;
  record: GivenDefinition;
  needs: TaskNeeds;
  /** True if its tasks crash on every host. */
  isBroken?: boolean;
}

export class Definitions {
  /** The definitions that the world lists or that were registered since, without those that are only referred to. */
  readonly listed: GivenDefinition[] = [];
  private readonly attributes: Attributes;
  private readonly world: World;
  private readonly families = new Map<string, Map<number, Definition>>();

  constructor(world: World, attributes: Attributes) {
    this.world = world;
    this.attributes = attributes;
    for (const given of world.taskDefinitions) this.list(given, given.revision);
  }

  all(): Definition[] {
    return [...this.families.values()].flatMap((revisions) => [...revisions.values()]);
  }

  /**
   * Looks a definition up by ARN, `family:revision` or family, which means its latest revision. A revision that the
   * world does not list is like the family's latest, and a family that it does not list has one container of unknown
   * size.
   */
  resolve(reference: string): Definition {
    const [family = '', number] = lastName(reference).split(':');
    const latest = this.latest(family);
    const revision = Number(number) || (latest?.record.revision ?? 1);
    const like = latest?.record ?? { family, revision, containerDefinitions: [{ name: family, essential: true }] };
    return this.families.get(family)?.get(revision) ?? this.make(like, revision);
  }

  /** Like `resolve`, for a definition that is put to use, and exists from then on. */
  get(reference: string): Definition {
    return this.keep(this.resolve(reference));
  }

  /** Like `resolve`, for a call that must name a definition which exists. */
  find(reference: string): Definition | undefined {
    const [family = '', number] = lastName(reference).split(':');
    return number ? this.families.get(family)?.get(Number(number)) : this.latest(family);
  }

  /** Makes the family's next revision. */
  register(given: GivenDefinition): Definition {
    return this.list(given, (this.latest(given.family)?.record.revision ?? 0) + 1);
  }

  private list(given: GivenDefinition, revision: number): Definition {
    const definition = this.keep(this.make(given, revision));
    this.listed.push(definition.record);
    this.attributes.noteRequired(given.requiresAttributes ?? []);
    this.attributes.noteConstraints(definition.needs.constraints);
    return definition;
  }

  private make(given: GivenDefinition, revision: number): Definition {
    const arn = arnOf(this.world, 'ecs', `task-definition/${given.family}:${revision}`);
    const record = { status: 'ACTIVE' as const, ...given, revision, taskDefinitionArn: arn };
    return { arn, record, needs: needsOf(given) };
  }

  private keep(definition: Definition): Definition {
    const { family, revision } = definition.record;
    this.families.set(family, (this.families.get(family) ?? new Map()).set(revision, definition));
    return definition;
  }

  private latest(family: string): Definition | undefined {
    const revisions = this.families.get(family);
    return revisions?.get(Math.max(...revisions.keys()));
  }
}
