import type * as Sfn from '@aws-sdk/client-sfn';
import type { Context } from '../../aws/context.ts';
import { pageOf } from '../../aws/paging.ts';
import type { AwsService, Operation } from '../../aws/service.ts';
import { type Execution, type Executions, parsePayload, statusOf } from './executions.ts';
import type { Tokens } from './tokens.ts';

/** The Step Functions API. Rates are the lower of those that AWS publishes for its regions. */
export function statesService(executions: Executions, tokens: Tokens, context: Pick<Context, 'pageSize'>): AwsService {
  const creationDate = new Date();
  const ListStateMachines: Operation<Sfn.ListStateMachinesInput, Sfn.ListStateMachinesOutput> = {
    fields: ['maxResults', 'nextToken'],
    writes: false,
    rate: { burst: 100, perSecond: 5 },
    run({ maxResults, nextToken }) {
      const request = { token: nextToken, requested: maxResults || undefined, byDefault: 100, most: 1000 };
      const { items, next } = pageOf(context, executions.machines(), ({ arn }) => arn, request);
      return {
        stateMachines: items.map(({ arn, name }) => ({ stateMachineArn: arn, name, type: 'STANDARD', creationDate })),
        nextToken: next,
      };
    },
  };

  const StartExecution: Operation<Sfn.StartExecutionInput, Sfn.StartExecutionOutput> = {
    fields: ['stateMachineArn', 'name', 'input'],
    writes: true,
    needs: ({ stateMachineArn = '' }) => [{ action: 'states:StartExecution', resource: stateMachineArn }],
    rate: { burst: 800, perSecond: 150 },
    run({ stateMachineArn, name, input }) {
      const { arn, startDate } = executions.start(stateMachineArn, name, input);
      return { executionArn: arn, startDate };
    },
  };

  const DescribeExecution: Operation<Sfn.DescribeExecutionInput, Sfn.DescribeExecutionOutput> = {
    fields: ['executionArn'],
    writes: false,
    needs: ({ executionArn = '' }) => [{ action: 'states:DescribeExecution', resource: executionArn }],
    rate: { burst: 250, perSecond: 10 },
    run({ executionArn }) {
      const execution = executions.get(executionArn);
      return { ...summaryOf(execution), input: execution.input, ...execution.ending };
    },
  };

  const ListExecutions: Operation<Sfn.ListExecutionsInput, Sfn.ListExecutionsOutput> = {
    fields: ['stateMachineArn', 'statusFilter', 'maxResults', 'nextToken'],
    writes: false,
    needs: ({ stateMachineArn = '' }) => [{ action: 'states:ListExecutions', resource: stateMachineArn }],
    rate: { burst: 100, perSecond: 2 },
    run({ stateMachineArn, statusFilter, maxResults, nextToken }) {
      const { arn } = executions.machine(stateMachineArn);
      const found = executions
        .all()
        .filter((execution) => execution.machine.arn === arn && (!statusFilter || statusOf(execution) === statusFilter))
        .reverse();
      const request = { token: nextToken, requested: maxResults || undefined, byDefault: 100, most: 1000 };
      const { items, next } = pageOf(context, found, (execution) => execution.arn, request);
      return { executions: items.map(summaryOf), nextToken: next };
    },
  };

  const StopExecution: Operation<Sfn.StopExecutionInput, Sfn.StopExecutionOutput> = {
    fields: ['executionArn', 'error', 'cause'],
    writes: true,
    needs: ({ executionArn = '' }) => [{ action: 'states:StopExecution', resource: executionArn }],
    rate: { burst: 500, perSecond: 25 },
    run({ executionArn, error, cause }) {
      const execution = executions.get(executionArn);
      execution.stop({ status: 'ABORTED', error, cause });
      return { stopDate: execution.stopDate ?? new Date() };
    },
  };

  const SendTaskSuccess: Operation<Sfn.SendTaskSuccessInput, Sfn.SendTaskSuccessOutput> = {
    fields: ['taskToken', 'output'],
    writes: true,
    needs: ({ taskToken = '' }) => [{ action: 'states:SendTaskSuccess', resource: tokens.machineOf(taskToken) ?? '*' }],
    rate: { burst: 1500, perSecond: 300 },
    run({ taskToken = '', output = '' }) {
      tokens.answer(taskToken, parsePayload(output, 'InvalidOutput'));
      return {};
    },
  };

  return { ListStateMachines, StartExecution, DescribeExecution, ListExecutions, StopExecution, SendTaskSuccess };
}

function summaryOf(execution: Execution): Sfn.ExecutionListItem {
  const { arn, machine, name, startDate, stopDate } = execution;
  return { executionArn: arn, stateMachineArn: machine.arn, name, status: statusOf(execution), startDate, stopDate };
}
