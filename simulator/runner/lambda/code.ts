import type { FunctionName } from '../../../functions/catalog.ts';
import { createHandler as command } from '../../../functions/command.ts';
import { createHandler as dispatch } from '../../../functions/dispatch.ts';
import { createHandler as guard } from '../../../functions/guard.ts';
import type { Handler } from '../../../functions/handler.ts';
import { createHandler as notify } from '../../../functions/notify.ts';
import { createHandler as prepare } from '../../../functions/prepare.ts';
import { createHandler as rollout } from '../../../functions/rollout.ts';
import type { Runtime } from '../../../functions/runtime.ts';
import { createHandler as webhook } from '../../../functions/webhook.ts';

export const code: Record<FunctionName, (runtime: Runtime) => Handler> = {
  command,
  dispatch,
  guard,
  notify,
  prepare,
  rollout,
  webhook,
};
