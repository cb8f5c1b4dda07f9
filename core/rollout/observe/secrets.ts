// Takes the user data's secrets out of the text that comes from hosts, before the rollout can quote or store it. That
// includes ECS's reasons for a failed registration and a stopped task, which quote the host's agent. The secrets are
// never stored, so each poll that has such text reads the launch template versions again.
import { forEachCall } from '../../aws/batches.ts';
import type { Aws } from '../../aws/connection.ts';
import { readLaunchConfiguration } from '../../aws/launch-configurations.ts';
import { readVersion } from '../../aws/launch-templates.ts';
import { userDataOf } from '../../launch/data.ts';
import { sourcesOf } from '../../model/group.ts';
import { ifKnown, known } from '../../model/read.ts';
import type { Node, Workload } from '../../orchestrators/types.ts';
import { createMasker } from '../../user-data/secrets/values.ts';
import type { PollDependencies } from '../dependencies.ts';
import type { JobResult, Snapshot } from '../snapshot.ts';
import type { Rollout } from '../state/rollout.ts';
import { createReader } from './reader.ts';

/** This read comes after the poll's others, and must still leave time to act. */
const READ_WITHIN_MS = 5000;

/** The reads that hold such text: results of commands and tasks, failed hosts' consoles, and the ECS cluster. */
type HostOutput = Pick<Snapshot, 'jobs' | 'diagnostics' | 'workload'>;

export async function withoutSecrets(
  { aws, config }: PollDependencies,
  { hosts }: Rollout,
  { jobs, diagnostics, workload }: HostOutput,
): Promise<HostOutput> {
  const hasText = diagnostics.size > 0 || [...jobs.values()].some(textOf) || hasReasons(workload);
  if (!hasText) return { jobs, diagnostics, workload };
  // The new version (`forward`), the old one (`back`), and any other that a host was launched from.
  const sources = new Set([
    ...config.groups.flatMap(({ forward, back }) => [...sourcesOf(forward.setting), ...sourcesOf(back.setting)]),
    ...Object.values(hosts).flatMap(({ source }) => source ?? []),
  ]);
  // The text only explains a failure. So if this read fails, the text is left out and the refresh goes on.
  const { read } = createReader(Date.now() + READ_WITHIN_MS);
  const userData = await read('the user data', () => forEachCall([...sources], (name) => readUserData(aws, name)));
  const mask = userData.known
    ? createMasker(userData.value)
    : () => `The output is left out, because reading the user data to mask its secrets failed: ${userData.why}`;
  return {
    jobs: new Map([...jobs].map(([id, result]) => [id, maskResult(result, mask)])),
    diagnostics: new Map([...diagnostics].map(([id, each]) => [id, { ...each, console: mask(each.console) }])),
    workload: maskReasons(workload, mask),
  };
}

/** `source` is `<template ID>:<version>`, or the name of a launch configuration, which cannot hold a colon. */
async function readUserData(aws: Aws, source: string): Promise<Uint8Array> {
  const [name = '', version] = source.split(':');
  const data = version
    ? (await readVersion(aws, name, version))?.data
    : await readLaunchConfiguration(aws, name, async (securityGroups) => securityGroups);
  return userDataOf(data ?? {});
}

function textOf(result: JobResult): string | undefined {
  if (result.status === 'failed') return result.output;
  return result.status === 'passed' ? result.report?.log : undefined;
}

function maskResult(result: JobResult, mask: (text: string) => string): JobResult {
  const text = textOf(result);
  if (text && result.status === 'failed') return { ...result, output: mask(text) };
  if (text && result.status === 'passed' && result.report)
    return { ...result, report: { ...result.report, log: mask(text) } };
  return result;
}

function hasReasons({ nodes, crashes }: Workload): boolean {
  return crashes.length > 0 || [...(ifKnown(nodes)?.values() ?? [])].some(({ problem }) => problem?.output);
}

function maskReasons(workload: Workload, mask: (text: string) => string): Workload {
  const { nodes, crashes } = workload;
  const maskNode = (node: Node): Node =>
    node.problem?.output ? { ...node, problem: { ...node.problem, output: mask(node.problem.output) } } : node;
  return {
    ...workload,
    nodes: nodes.known ? known(new Map([...nodes.value].map(([id, node]) => [id, maskNode(node)]))) : nodes,
    crashes: crashes.map((crash) => ({ ...crash, reason: mask(crash.reason) })),
  };
}
