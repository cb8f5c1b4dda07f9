import type { Place } from '../../core/aws/connection.ts';

export type Condition = Record<string, Record<string, string | string[]>>;

export interface Statement {
  Effect: 'Allow' | 'Deny';
  Action: string[];
  Resource: string[];
  Condition?: Condition;
}

export interface PolicyDocument {
  Version: '2012-10-17';
  Statement: Statement[];
}

/**
 * The resources and conditions under which an action is allowed; any one entry suffices. Empty if the fleet file never
 * needs the action.
 */
export type Scope = Pick<Statement, 'Resource' | 'Condition'>[];

/** The account, region and table name of a deployed stack, from which the policies' ARNs are made. */
export interface Site extends Place {
  table: string;
}

export function documentOf(Statement: Statement[]): PolicyDocument {
  return { Version: '2012-10-17', Statement };
}

export function on(resources: string[], Condition?: Condition): Scope {
  return resources.length > 0 ? [{ Resource: unique(resources), ...(Condition && { Condition }) }] : [];
}

export function allow(Action: string[], scope: Scope): Statement[] {
  return scope.map((entry) => ({ Effect: 'Allow', Action, ...entry }));
}

export function unique<Item>(items: Item[]): Item[] {
  return [...new Set(items)];
}
