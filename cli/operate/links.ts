import type { Place } from '../../core/aws/connection.ts';

const CONSOLES: Record<string, string> = {
  'aws-cn': 'console.amazonaws.cn',
  'aws-us-gov': 'console.amazonaws-us-gov.com',
};

function consoleOf({ partition, region }: Place, service: string): string {
  return `https://${CONSOLES[partition] ?? `${region}.console.aws.amazon.com`}/${service}/home?region=${region}`;
}

export function executionLink(place: Place, arn: string): string {
  return `${consoleOf(place, 'states')}#/v2/executions/details/${arn}`;
}

export function groupLink(place: Place, group: string): string {
  return `${consoleOf(place, 'ec2')}#AutoScalingGroupDetails:id=${encodeURIComponent(group)};view=instanceManagement`;
}
