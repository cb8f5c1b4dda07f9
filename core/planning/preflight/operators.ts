// Refuses an Auto Scaling group that another service, such as EKS, owns. That service, called the group's operator
// here, replaces the instances itself and would undo a refresh.
import type { Group } from '../../model/group.ts';
import { type Finding, problem } from './findings.ts';

interface Operator {
  name: string;
  /** The key of a tag that the operator puts on its groups. */
  tag: RegExp;
  /** How its users change the AMI. */
  instead: string;
}

const OPERATORS: Operator[] = [
  { name: 'EKS', tag: /^eks:nodegroup-name$/, instead: 'Update the managed node group' },
  { name: 'Elastic Beanstalk', tag: /^elasticbeanstalk:environment-(?:id|name)$/, instead: 'Update the environment' },
  { name: 'AWS Batch', tag: /^AWSBatchServiceTag$/, instead: 'Update the compute environment' },
  { name: 'GameLift', tag: /^GameLift$/, instead: 'Update the game server group' },
  {
    name: 'Cluster API',
    tag: /^sigs\.k8s\.io\/cluster-api-provider-aws\/cluster\//,
    instead: 'Update the machine pool',
  },
];

export function operatorOf({ tags }: Group): Operator | undefined {
  return OPERATORS.find(({ tag }) => Object.keys(tags).some((key) => tag.test(key)));
}

export function checkOperator(group: Group): Finding[] {
  const operator = operatorOf(group);
  if (!operator) return [];
  const message =
    `Group ${group.name} is managed by ${operator.name}, which replaces its instances itself and would undo a refresh. ` +
    `${operator.instead} to change the AMI, and take the group out of the fleet file.`;
  return [problem('group-not-ready', message)];
}
