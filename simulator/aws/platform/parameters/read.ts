import { createHash } from 'node:crypto';
import type * as sdk from '@aws-sdk/client-ssm';
import type { Context } from '../../context.ts';
import { pageOf } from '../../paging.ts';
import type { Place } from '../../place.ts';
import { AwsError, type AwsService, type Operation, type Permission } from '../../service.ts';
import { isPublic, type ParameterStore, type ParameterVersion, parameterArn, parseReference } from './store.ts';

const MOST_NAMES = 10;
const STANDARD_THROUGHPUT = { burst: 40, perSecond: 40, bucket: 'parameter reads' };

export function parameterReads(store: ParameterStore, context: Context): AwsService {
  const GetParameter: Operation<sdk.GetParameterRequest, sdk.GetParameterResult> = {
    fields: ['Name', 'WithDecryption'],
    writes: false,
    rate: STANDARD_THROUGHPUT,
    needs: ({ Name = '' }) => [permission(context, 'GetParameter', Name)],
    run({ Name = '', WithDecryption }) {
      const version = store.find(Name);
      if (version) return { Parameter: describe(context, version, WithDecryption, Name) };
      const code = store.history(Name).length > 0 ? 'ParameterVersionNotFound' : 'ParameterNotFound';
      throw new AwsError(code, `Parameter ${Name} not found.`);
    },
  };

  const GetParameters: Operation<sdk.GetParametersRequest, sdk.GetParametersResult> = {
    fields: ['Names', 'WithDecryption'],
    writes: false,
    rate: STANDARD_THROUGHPUT,
    needs: ({ Names = [] }) => Names.map((name) => permission(context, 'GetParameters', name)),
    run({ Names = [], WithDecryption }) {
      if (Names.length < 1 || Names.length > MOST_NAMES) {
        throw new AwsError('ValidationException', `Names must have from 1 to ${MOST_NAMES} members.`);
      }
      const Parameters: sdk.Parameter[] = [];
      const InvalidParameters: string[] = [];
      for (const name of new Set(Names.toSorted())) {
        const version = store.find(name);
        if (version) Parameters.push(describe(context, version, WithDecryption, name));
        else InvalidParameters.push(name);
      }
      return { Parameters, InvalidParameters };
    },
  };

  const GetParameterHistory: Operation<sdk.GetParameterHistoryRequest, sdk.GetParameterHistoryResult> = {
    fields: ['Name', 'WithDecryption', 'MaxResults', 'NextToken'],
    writes: false,
    needs: ({ Name = '' }) => [permission(context, 'GetParameterHistory', Name)],
    run({ Name = '', WithDecryption, MaxResults, NextToken }) {
      // Users report that public parameters have no history. The error code is an assumption.
      if (isPublic(Name)) throw new AwsError('AccessDeniedException', `No access to the history of ${Name}.`);
      const history = store.history(Name);
      if (history.length === 0) throw new AwsError('ParameterNotFound', `Parameter ${Name} not found.`);
      const request = { token: NextToken, requested: MaxResults, byDefault: 50, most: 50 };
      const { items, next } = pageOf(context, history, ({ Version }) => String(Version), request);
      return { Parameters: items.map((version) => describe(context, version, WithDecryption)), NextToken: next };
    },
  };

  return { GetParameter, GetParameters, GetParameterHistory };
}

function permission(place: Place, operation: string, reference: string): Permission {
  return { action: `ssm:${operation}`, resource: parseReference(place, reference).arn };
}

function describe(
  place: Place,
  version: ParameterVersion,
  decrypt: boolean | undefined,
  reference = '',
): sdk.Parameter {
  const { selector } = parseReference(place, reference);
  const sealed = version.Type === 'SecureString' && !decrypt;
  return {
    ...version,
    ARN: parameterArn(place, version.Name),
    Selector: selector && `:${selector}`,
    Value: sealed ? createHash('sha512').update(`${version.Name}:${version.Version}`).digest('base64') : version.Value,
  };
}
