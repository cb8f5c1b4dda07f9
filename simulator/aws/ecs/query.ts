// The cluster query language, for the subjects that a world knows.
import { AwsError, NotModelled } from '../service.ts';
import type { Host } from './host.ts';

type Test = (host: Host) => boolean;

const MOST_CHARACTERS = 2000;
const TOKEN = /'[^']*'|"[^"]*"|[=!<>]=|[=!]~|&&|\|\||!?[\w:.*/@\\-]+|\S/g;

const SUBJECTS: Record<string, (host: Host) => (string | undefined)[]> = {
  ec2InstanceId: (host) => [host.instanceId],
  agentConnected: (host) => [String(host.connected)],
  runningTasksCount: (host) => [String([...host.tasks].filter((task) => task.isRunning).length)],
  'task:group': (host) => [...host.tasks].map((task) => task.request.group),
  'attribute:ecs.ami-id': (host) => [host.machine?.imageId],
  'attribute:ecs.instance-type': (host) => [host.machine?.data.InstanceType],
  'attribute:ecs.availability-zone': (host) => [host.machine?.zone],
};

const COMPARISONS: Record<string, (value: string, argument: string) => boolean> = {
  '==': (value, argument) => value === argument,
  '>': (value, argument) => Number(value) > Number(argument),
  '>=': (value, argument) => Number(value) >= Number(argument),
  '<': (value, argument) => Number(value) < Number(argument),
  '<=': (value, argument) => Number(value) <= Number(argument),
  '=~': (value, argument) => new RegExp(`^(?:${argument})$`).test(value),
};
const NEGATIONS: Record<string, string> = { '!=': '==', '!~': '=~', '!in': 'in', '!exists': 'exists' };

export function compileQuery(query: string): Test {
  const malformed = (): AwsError => new AwsError('InvalidParameterException', `The filter is not valid: ${query}`);
  if (query.length > MOST_CHARACTERS) throw malformed();
  const tokens: string[] = query.match(TOKEN) ?? [];
  const take = (...words: string[]): boolean => words.includes(tokens[0] ?? '') && Boolean(tokens.shift());
  const word = (): string => {
    const token = tokens.shift();
    if (token === undefined || /^[()[\],]$/.test(token)) throw malformed();
    return token.replace(/^(['"])(.*)\1$/, '$2');
  };

  const either = (): Test => {
    const tests = [both()];
    while (take('or', '||')) tests.push(both());
    return (host) => tests.some((test) => test(host));
  };
  const both = (): Test => {
    const tests = [single()];
    while (take('and', '&&')) tests.push(single());
    return (host) => tests.every((test) => test(host));
  };
  const single = (): Test => {
    if (take('not', '!')) {
      const negated = single();
      return (host) => !negated(host);
    }
    if (!take('(')) return comparison();
    const inner = either();
    if (!take(')')) throw malformed();
    return inner;
  };
  const comparison = (): Test => {
    const subject = word();
    const read = SUBJECTS[subject];
    if (!read) throw new NotModelled(`The cluster query subject ${subject} is not modelled.`);
    const operator = word();
    const accepts = acceptor(NEGATIONS[operator] ?? operator);
    return (host) => read(host).some((value) => value !== undefined && accepts(value)) !== operator in NEGATIONS;
  };
  const acceptor = (operator: string): ((value: string) => boolean) => {
    if (operator === 'exists') return () => true;
    const compare = COMPARISONS[operator];
    if (compare) {
      const argument = word();
      return (value) => compare(value, argument);
    }
    if (operator !== 'in' || !take('[', '(')) throw malformed();
    const list = new Set([word()]);
    while (take(',')) list.add(word());
    if (!take(']', ')')) throw malformed();
    return (value) => list.has(value);
  };

  const test = either();
  if (tokens.length > 0) throw malformed();
  return test;
}
