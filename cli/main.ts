#!/usr/bin/env node
import { reportFailure } from './failure.ts';
import { ignoreClosedPipes } from './output.ts';
import { createProgram } from './program.ts';

// The SDK is bundled, so its warning that later releases need a newer Node does not apply.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
ignoreClosedPipes();

await createProgram().parseAsync().catch(reportFailure);
