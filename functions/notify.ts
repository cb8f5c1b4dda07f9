import type { Notice } from '../core/notice.ts';
import { notify } from '../core/notify/index.ts';
import { type Handler, serve } from './handler.ts';
import { lambdaRuntime, type Runtime } from './runtime.ts';

export function createHandler(runtime: Runtime): Handler {
  return serve(runtime, (service, event) => notify(service, event as Notice));
}

export const handler = createHandler(lambdaRuntime);
