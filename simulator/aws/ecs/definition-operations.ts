import type * as sdk from '@aws-sdk/client-ecs';
import { pageOf } from '../paging.ts';
import { AwsError, type AwsService, type Operation } from '../service.ts';
import { taskDefinition as definitionSchema } from '../world/containers.ts';
import type { Clusters } from './clusters.ts';
import { arnPage, checked, RATES } from './requests.ts';

export function definitionOperations({ definitions, environment }: Clusters): AwsService {
  const { context } = environment;
  return {
    DescribeTaskDefinition: {
      fields: ['taskDefinition', 'include'],
      writes: false,
      rate: RATES.definitionRead,
      run: ({ taskDefinition = '' }) => ({ taskDefinition: definitions.resolve(taskDefinition).record }),
    } satisfies Operation<sdk.DescribeTaskDefinitionRequest, sdk.DescribeTaskDefinitionResponse>,

    RegisterTaskDefinition: {
      fields: [
        'family',
        'containerDefinitions',
        'cpu',
        'memory',
        'networkMode',
        'requiresCompatibilities',
        'runtimePlatform',
        'taskRoleArn',
        'executionRoleArn',
        'volumes',
        'placementConstraints',
        'tags',
      ],
      writes: true,
      rate: RATES.definitionModify,
      run({ tags, ...input }) {
        const given = checked(definitionSchema, input, 'ClientException');
        if (!/^[\w-]{1,255}$/.test(given.family))
          throw new AwsError('ClientException', 'Family contains invalid characters.');
        const unsized = given.containerDefinitions.find((each) => !each.memory && !each.memoryReservation);
        if (unsized && !given.memory) {
          const advice = "At least one of 'memory' or 'memoryReservation' must be specified.";
          throw new AwsError('ClientException', `Invalid setting for container '${unsized.name}'. ${advice}`);
        }
        return { taskDefinition: definitions.register({ ...given, registeredAt: new Date() }).record, tags };
      },
    } satisfies Operation<sdk.RegisterTaskDefinitionRequest, sdk.RegisterTaskDefinitionResponse>,

    ListTaskDefinitions: {
      fields: ['familyPrefix', 'status', 'sort', 'maxResults', 'nextToken'],
      writes: false,
      rate: RATES.definitionRead,
      run(input) {
        // Despite its name, this call's familyPrefix is a whole family.
        const { familyPrefix: family, status = 'ACTIVE', sort } = input;
        const found = definitions
          .all()
          .filter(({ record }) => record.status === status && (!family || record.family === family))
          .sort(({ record: a }, { record: b }) => a.family.localeCompare(b.family) || a.revision - b.revision);
        const { arns, nextToken } = arnPage(context, sort === 'DESC' ? found.reverse() : found, input);
        return { taskDefinitionArns: arns, nextToken };
      },
    } satisfies Operation<sdk.ListTaskDefinitionsRequest, sdk.ListTaskDefinitionsResponse>,

    ListTaskDefinitionFamilies: {
      fields: ['familyPrefix', 'maxResults', 'nextToken'],
      writes: false,
      rate: RATES.definitionRead,
      run({ familyPrefix = '', maxResults, nextToken }) {
        const families = [...new Set(definitions.all().map(({ record }) => record.family))];
        const found = families.filter((family) => family.startsWith(familyPrefix)).sort();
        const page = pageOf(context, found, String, {
          token: nextToken,
          requested: maxResults,
          byDefault: 100,
          most: 100,
        });
        return { families: page.items, nextToken: page.next };
      },
    } satisfies Operation<sdk.ListTaskDefinitionFamiliesRequest, sdk.ListTaskDefinitionFamiliesResponse>,
  };
}
