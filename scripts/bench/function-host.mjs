// Stands in for Lambda's runtime: loads one bundle, and invokes it for each message from the parent.
import { pathToFileURL } from 'node:url';

const { createHandler } = await import(pathToFileURL(process.argv[2]));
const realNow = Date.now;
const refuse = (url) => Promise.reject(new Error(`The benchmark makes no request to ${url}.`));
let handler;

process.on('message', async ({ event, context, now, env, deployment }) => {
  const offset = now - realNow();
  Date.now = () => realNow() + offset;
  handler ??= createHandler({ env, clientSettings: {}, fetch: refuse, readFile: () => deployment, writeLog() {} });
  const reply = await handler(event, context).then(
    (result) => ({ result }),
    ({ name, message }) => ({ error: { name, message } }),
  );
  process.send({ id: context.awsRequestId, ...reply });
});
process.on('disconnect', () => process.exit());
process.send('ready');
