import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Code, type CodeConfig } from 'aws-cdk-lib/aws-lambda';
import type { Location } from 'aws-cdk-lib/aws-s3';
import { DefaultStackSynthesizer, type Environment } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import type { Deployment } from '../core/model/fleet.ts';
import { DEPLOYMENT_PATH } from '../functions/catalog.ts';
import type { CodeSource } from './code.ts';
import { CONSTRUCT_ID } from './names.ts';
import { createService } from './service.ts';
import { createApp, createStack } from './stack.ts';

export interface TemplateResource {
  Type: string;
  // biome-ignore lint/suspicious/noExplicitAny: each resource type has its own shape
  Properties: Record<string, any>;
  DependsOn?: string[];
  DeletionPolicy?: string;
  UpdateReplacePolicy?: string;
}

export interface Template {
  Description?: string;
  Resources: Record<string, TemplateResource>;
  Outputs?: Record<string, { Value: unknown; Description?: string }>;
}

export interface Synthesized {
  template: Template;
  /** What the layer puts on a function's disk, by path. */
  layerFiles: Record<string, string>;
}

/** Code that someone else uploads, so that CDK has nothing to build, hash or copy. */
export class CodeInBucket extends Code {
  private readonly s3Location: Location;

  constructor(s3Location: Location) {
    super();
    this.s3Location = s3Location;
  }

  override bind(): CodeConfig {
    return { s3Location: this.s3Location };
  }
}

const absent = (): Code => new CodeInBucket({ bucketName: 'not-uploaded', objectKey: 'not-uploaded' });
export const absentCode: CodeSource = { handler: absent, layer: absent };

/**
 * Synthesizes the template that `deploy` would send, with placeholders for the code's location. The simulator runs it.
 */
export function synthesize(
  deployment: Deployment,
  { account, region }: { account: string; region: string },
): Synthesized {
  const template = templateOf({ account, region }, (scope) => createService(scope, deployment, absentCode));
  return { template, layerFiles: { [DEPLOYMENT_PATH]: JSON.stringify(deployment) } };
}

/**
 * Synthesizes a template with the constructs that `build` adds. It leaves nothing on disk, and needs no CDK bootstrap.
 */
export function templateOf(env: Environment, build: (scope: Construct) => unknown): Template {
  // CDK's own validation of the template takes several seconds, and only this environment variable turns it off.
  process.env.CDK_VALIDATION ??= 'false';
  const outdir = mkdtempSync(join(tmpdir(), 'fleet-refresh-'));
  try {
    const defaultStackSynthesizer = new DefaultStackSynthesizer({ generateBootstrapVersionRule: false });
    const app = createApp({
      outdir,
      autoSynth: false,
      stackTraces: false,
      treeMetadata: false,
      defaultStackSynthesizer,
    });
    const stack = createStack(app, env);
    build(new Construct(stack, CONSTRUCT_ID));
    return app.synth().getStackArtifact(stack.artifactId).template;
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}
