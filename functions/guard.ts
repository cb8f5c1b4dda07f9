// The custom resource that CloudFormation or Terraform calls before it updates or deletes the service.
import type { CloudFormationCustomResourceEvent, CloudFormationCustomResourceResponse } from 'aws-lambda';
import { isDenied } from '../core/aws/errors.ts';
import { chooseDeployment } from '../core/config/choose-environment.ts';
import { messageOf } from '../core/model/errors.ts';
import { refuseIfRefreshWouldBreak, refuseToRemove } from '../core/triggers/dispatch/guard.ts';
import type { RefreshService } from '../core/workflow/service.ts';
import { readAddress } from './address.ts';
import { type Handler, serve } from './handler.ts';
import { findLeftTables, refuseToForget, rememberTable } from './left-table.ts';
import { lambdaRuntime, type Runtime } from './runtime.ts';

/**
 * The update guard's properties describe the stack that is about to be deployed. The deletion guard sends no `Table`.
 */
interface Properties {
  Fleets?: string[];
  Table?: string;
  Grants?: string[];
  Boundary?: string;
}

type StackEvent = CloudFormationCustomResourceEvent<Properties>;
/** The event from Terraform's `aws_lambda_invocation`, which adds `tf` only if its `lifecycle_scope` is CRUD. */
type TerraformEvent = Properties & { tf?: { action: string } };

// CloudFormation limits a custom resource's whole response to 4,096 bytes.
// https://docs.aws.amazon.com/AWSCloudFormation/latest/UserGuide/crpg-ref-responses.html
const MAX_REASON_CHARACTERS = 1000;
const ANSWER_ATTEMPTS = 4;
/** The guard runs right after its own role has changed, and IAM takes seconds to catch up. */
const DENIED_ATTEMPTS = 8;
const DENIED_WAIT_MS = 5_000;

/** Keeps the service, its table and each fleet's permissions in place while a refresh needs them. */
export function createHandler(runtime: Runtime): Handler {
  const check = serve(runtime, async (service, event) => {
    const { properties, isDeleted } = requestOf(event as StackEvent | TerraformEvent);
    for (let attempt = 1; ; attempt++) {
      try {
        return await refuseIfUnsafe(service, properties, isDeleted);
      } catch (error) {
        if (!isDenied(error) || attempt === DENIED_ATTEMPTS) throw error;
        await new Promise((resolve) => setTimeout(resolve, DENIED_WAIT_MS));
      }
    }
  });

  // The response is sent outside `serve`, which can itself fail to start. Without one, CloudFormation waits until it
  // times out.
  return async (event, context) => {
    const { StackId, RequestId, LogicalResourceId, ResponseURL } = event as StackEvent;
    // Terraform sends no ResponseURL. It treats a failed invocation as the refusal.
    if (!ResponseURL) return check(event, context);
    const verdict = await check(event, context).then(
      () => ({ Status: 'SUCCESS' }) as const,
      (error) => ({ Status: 'FAILED', Reason: messageOf(error).slice(0, MAX_REASON_CHARACTERS) }) as const,
    );
    const PhysicalResourceId = 'fleet-refresh-guard';
    await answer(runtime, ResponseURL, { ...verdict, StackId, RequestId, LogicalResourceId, PhysicalResourceId });
  };
}

function requestOf(event: StackEvent | TerraformEvent): { properties: Properties; isDeleted: boolean } {
  return 'RequestType' in event
    ? { properties: event.ResourceProperties, isDeleted: event.RequestType === 'Delete' }
    : { properties: event, isDeleted: event.tf?.action === 'delete' };
}

/**
 * Throws if the change would harm a refresh. This Lambda function is updated before it is called, so its own settings
 * describe the new stack, and only the SSM parameter describes the running one.
 */
async function refuseIfUnsafe(
  { aws, address, deployment, metric }: RefreshService,
  { Fleets = [], Table, Grants, Boundary }: Properties,
  isDeleted: boolean,
): Promise<void> {
  if (Table === undefined) {
    if (isDeleted) await refuseToRemove(aws, (await readAddress(aws)) ?? address);
  } else if (!isDeleted) {
    // A template or module that was made for one environment can be applied with any credentials.
    chooseDeployment([deployment], aws);
    const deployed = await readAddress(aws);
    if (deployed) {
      await refuseIfRefreshWouldBreak(aws, deployed, {
        fleets: Fleets,
        table: Table,
        grants: Grants,
        permissionsBoundary: Boundary,
      });
    } else {
      if (!address.isExistingTable) refuseToForget(await findLeftTables(aws), Table);
      // The silent-lock alarm treats missing data as an outage, and is created before the dispatcher first reports.
      metric('SilentLocks', 0, 'Count');
    }
    await rememberTable(aws, Table);
  }
}

async function answer(runtime: Runtime, url: string, response: CloudFormationCustomResourceResponse): Promise<void> {
  // The URL is signed for no content type, and fetch adds one to a string.
  const body = new TextEncoder().encode(JSON.stringify(response));
  for (let attempt = 1; ; attempt++) {
    try {
      const reply = await runtime.fetch(url, { method: 'PUT', body, signal: AbortSignal.timeout(5_000) });
      if (!reply.ok) throw new Error(`CloudFormation did not take the answer: HTTP ${reply.status}`);
      return;
    } catch (error) {
      if (attempt === ANSWER_ATTEMPTS) throw error;
      await new Promise((resolve) => setTimeout(resolve, attempt * 500));
    }
  }
}

export const handler = createHandler(lambdaRuntime);
