import type { GetSecretValueRequest, GetSecretValueResponse } from '@aws-sdk/client-secrets-manager';
import { arnOf, type Place } from '../place.ts';
import { AwsError, type AwsService, type Operation } from '../service.ts';
import type { World } from '../world/index.ts';
import { longAgo } from './resources.ts';

// Secrets Manager ends each ARN with a hyphen and six characters of its own choosing.
const SUFFIX = '-AbC123';

export function createSecretsManager(world: World): AwsService {
  const secrets = world.Secrets.map(({ Name, SecretString, ARN = secretArn(world, Name) }) => ({
    Name,
    SecretString,
    ARN,
  }));
  const find = (id: string): (typeof secrets)[number] | undefined =>
    secrets.find(({ Name, ARN }) => [Name, ARN, ARN.slice(0, -SUFFIX.length)].includes(id));

  const GetSecretValue: Operation<GetSecretValueRequest, GetSecretValueResponse> = {
    fields: ['SecretId'],
    writes: false,
    rate: { burst: 10_000, perSecond: 10_000 },
    needs({ SecretId = '' }) {
      const resource = find(SecretId)?.ARN ?? (SecretId.startsWith('arn:') ? SecretId : secretArn(world, SecretId));
      return [{ action: 'secretsmanager:GetSecretValue', resource }];
    },
    run({ SecretId = '' }) {
      const secret = find(SecretId);
      if (!secret) throw new AwsError('ResourceNotFoundException', "Secrets Manager can't find the specified secret.");
      return { ...secret, VersionStages: ['AWSCURRENT'], CreatedDate: longAgo(world) };
    },
  };

  return { GetSecretValue };
}

function secretArn(place: Place, name: string): string {
  return arnOf(place, 'secretsmanager', `secret:${name}${SUFFIX}`);
}
