// https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_policies_evaluation-logic.html
import { NotModelled, type Permission } from '../service.ts';
import { type Condition, meetsCondition } from './conditions.ts';
import { listOf, matchesArn, matchesPattern, type OneOrMore } from './patterns.ts';

export interface PolicyStatement {
  Sid?: string;
  Effect: string;
  /** Only in a role's trust policy. */
  Principal?: '*' | { AWS?: OneOrMore<string>; Service?: OneOrMore<string> };
  Action?: OneOrMore<string>;
  NotAction?: OneOrMore<string>;
  Resource?: OneOrMore<string>;
  NotResource?: OneOrMore<string>;
  Condition?: Condition;
}

export interface PolicyDocument {
  Version?: string;
  Statement: OneOrMore<PolicyStatement>;
}

/** Evaluates identity policies: something must allow the request, and nothing may deny it. */
export function allows(policies: readonly PolicyDocument[], request: Permission): boolean {
  const effects = policies
    .flatMap((policy) => statementsFor(policy, request.action))
    .filter((statement) => coversResource(statement, request.resource))
    .filter((statement) => meetsCondition(statement.Condition ?? {}, request.context ?? {}))
    .map((statement) => statement.Effect);
  return effects.includes('Allow') && !effects.includes('Deny');
}

/** Evaluates a role's trust policy. An account as a principal stands for all its users and roles. */
export function trusts(policy: PolicyDocument, principalArn: string): boolean {
  const [, partition, , , account = ''] = principalArn.split(':');
  const names = ['*', account, `arn:${partition}:iam::${account}:root`, principalArn];
  const Statement = listOf(policy.Statement)
    .filter(({ Principal }) =>
      listOf(Principal === '*' ? '*' : (Principal?.AWS ?? [])).some((each) => names.includes(each)),
    )
    .map((statement) => ({ ...statement, Resource: '*' }));
  const context = { 'aws:PrincipalArn': principalArn, 'aws:PrincipalAccount': account };
  return allows([{ Statement }], { action: 'sts:AssumeRole', resource: '*', context });
}

/** `aws:PrincipalArn` holds a session's role, and not the session. The stack's roles have no path. */
export function principalArnOf(callerArn: string): string {
  return callerArn.replace(/:sts:(:\d+):assumed-role\/([^/]+)\/.*/, ':iam:$1:role/$2');
}

// Each policy's statements are cached by action, because a simulation asks about the same few actions many thousands of
// times.
const byAction = new WeakMap<PolicyDocument, Map<string, PolicyStatement[]>>();

function statementsFor(policy: PolicyDocument, action: string): PolicyStatement[] {
  const known = byAction.get(policy) ?? new Map<string, PolicyStatement[]>();
  const statements = known.get(action) ?? listOf(policy.Statement).filter((each) => coversAction(each, action));
  byAction.set(policy, known.set(action, statements));
  return statements;
}

function coversAction({ Action, NotAction }: PolicyStatement, action: string): boolean {
  return covers(Action, NotAction, (pattern) => matchesPattern(pattern.toLowerCase(), action.toLowerCase()));
}

function coversResource({ Resource, NotResource }: PolicyStatement, resource: string): boolean {
  return covers(Resource, NotResource, (pattern) => matchesArn(pattern, resource));
}

function covers(
  included: OneOrMore<string> | undefined,
  excluded: OneOrMore<string> | undefined,
  matches: (pattern: string) => boolean,
): boolean {
  if (included !== undefined) return listOf(included).some(matches);
  if (excluded !== undefined) return !listOf(excluded).some(matches);
  throw new NotModelled('A policy statement must name its actions and its resources.');
}
