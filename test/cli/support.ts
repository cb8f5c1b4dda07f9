import { onTestFinished } from 'vitest';
import { endpointOf } from '../../simulator/aws/gateway/endpoints.ts';
import { serveGateway } from '../../simulator/aws/gateway/server.ts';
import type { WireReply, WireRequest } from '../../simulator/aws/gateway/wire/protocol.ts';
import { AwsError } from '../../simulator/aws/service.ts';
import { type Exit, folderWith, runCli, serveCli } from '../support/cli.ts';
import type { Scenario } from '../support/scenario.ts';

export interface Terminal {
  folder: string;
  env: Record<string, string>;
  /** The words are split at spaces. */
  run(words: string, ...more: string[]): Promise<Exit>;
  /** Runs the command with --json, and parses its output. Throws unless it exits with `status`. */
  // biome-ignore lint/suspicious/noExplicitAny: each command has its own shape
  json(words: string, status?: number): Promise<any>;
}

export function terminalAt(folder: string, env: Record<string, string>): Terminal {
  const run: Terminal['run'] = (words, ...more) => runCli(folder, [...words.split(' '), ...more], env);
  return {
    folder,
    env,
    run,
    async json(words, status = 0) {
      const exit = await run(words, '--json');
      if (exit.status !== status) throw new Error(`${words} exited ${exit.status}:\n${exit.stderr}${exit.stdout}`);
      return JSON.parse(exit.stdout);
    },
  };
}

/** Serves the folder's world.json, with the stack of its fleets.yaml if it has one. */
export async function terminalIn(folder: string): Promise<Terminal> {
  const { env } = await serveCli(folder, ['--world', 'world.json', '--speed', '600']);
  return terminalAt(folder, env);
}

export function terminalFor(scenario: Scenario): Promise<Terminal> {
  return terminalIn(folderWith(scenario));
}

/** The same terminal, with `answer` between it and the served account. */
export async function behind(
  { folder, env }: Terminal,
  answer: (request: WireRequest, forward: () => Promise<WireReply>) => Promise<WireReply>,
): Promise<Terminal> {
  async function forward({ method, path, query, headers, body }: WireRequest): Promise<WireReply> {
    const url = `${env.AWS_ENDPOINT_URL}${path}?${new URLSearchParams(query)}`;
    const reply = await fetch(url, { method, headers, body: body.length > 0 ? body : undefined });
    const contentHeaders = [...reply.headers].filter(([name]) => /^(x-|content-type)/.test(name));
    return { statusCode: reply.status, headers: Object.fromEntries(contentHeaders), body: await reply.bytes() };
  }
  const proxy = await serveGateway({ answer: (request) => answer(request, () => forward(request)) }, 0);
  onTestFinished(() => proxy.close());
  return terminalAt(folder, { ...env, AWS_ENDPOINT_URL: proxy.url });
}

/**
 * Makes the served account deny every call of one AWS service, or one such as `ec2:Action`, in that service's wire
 * format. Its credentials otherwise allow everything.
 */
export function refusedBy(terminal: Terminal, calls: string, message: string, code?: string): Promise<Terminal> {
  const [service, action = ''] = calls.split(':');
  const { protocol, denied } = endpointOf(service);
  return behind(terminal, async ({ headers, body }, forward) =>
    headers.authorization.includes(`/${service}/`) && body.includes(action)
      ? protocol.writeError(new AwsError(code ?? denied[0], message, denied[1]))
      : forward(),
  );
}
