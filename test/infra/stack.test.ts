import { Template as Assertions } from 'aws-cdk-lib/assertions';
import { Construct } from 'constructs';
import { describe, expect, it } from 'vitest';
import { deploymentFrom } from '../../core/planning/deployment.ts';
import { RUN_MIGRATIONS } from '../../core/workflow/documents/run-migrations.ts';
import { FUNCTIONS } from '../../functions/catalog.ts';
import { GUARD_TYPE } from '../../infra/guards.ts';
import { createService } from '../../infra/service.ts';
import { createApp, createStack } from '../../infra/stack.ts';
import { absentCode, synthesize } from '../../infra/synthesize.ts';
import { bare, everyFeature, PLACE, propertiesOf, resourcesOf, type Template, templateOf } from './support.ts';

const full = templateOf(everyFeature);
const least = templateOf(bare);

const sourcesOf = (template: Template) =>
  propertiesOf(template, 'AWS::Events::Rule').map((rule) => rule.ScheduleExpression ?? rule.EventPattern.source[0]);

describe('the stack', () => {
  it('has no circular dependency', () => {
    expect(() => Assertions.fromJSON(full)).not.toThrow();
  });

  it('calls the update guard when the format of a stored refresh changes, as in a downgrade', () => {
    expect(propertiesOf(least, GUARD_TYPE)[0].RunFormat).toBe(String(RUN_MIGRATIONS.length + 1));
  });

  it('runs each function on Node 24 and arm64, with the fleet file and a log group that expires', () => {
    const functions = propertiesOf(full, 'AWS::Lambda::Function');
    expect(functions.map((each) => each.Handler)).toEqual(FUNCTIONS.map((name) => `${name}.handler`));
    for (const each of functions) {
      expect(each).toMatchObject({ Runtime: 'nodejs24.x', Architectures: ['arm64'], Layers: [expect.anything()] });
      expect(full.Resources[each.LoggingConfig.LogGroup.Ref]?.Properties.RetentionInDays).toBe(90);
    }
    expect(JSON.parse(synthesize(bare, PLACE).layerFiles['/opt/deployment.json'] ?? '')).toEqual(bare);
  });

  it('ends the workflow functions after the minute that a takeover waits for them', () => {
    const timeouts = propertiesOf(full, 'AWS::Lambda::Function').map((each) => [each.Handler, each.Timeout]);
    expect(Object.fromEntries(timeouts)).toMatchObject({ 'prepare.handler': 60, 'rollout.handler': 60 });
  });

  it('gives the command line the same address as the functions', () => {
    const [parameter] = propertiesOf(full, 'AWS::SSM::Parameter');
    for (const each of propertiesOf(full, 'AWS::Lambda::Function')) {
      expect(each.Environment.Variables).toEqual({ SERVICE: parameter?.Value });
    }
  });
});

describe('an update', () => {
  it('asks the guard before changing anything but what the guard itself runs on', () => {
    const resources = Object.entries(full.Resources);
    const [id, guard] = resources.find(([, { Type }]) => Type === GUARD_TYPE) ?? [];
    const earlier = resources.filter(([other, { DependsOn }]) => other !== id && !DependsOn?.includes(String(id)));
    expect(earlier.map(([other]) => other.slice('Service'.length, -8))).toEqual([
      'Table',
      'FleetFile',
      'guardrole',
      'guardlogs',
      'guard',
    ]);
    expect(guard?.Properties).toMatchObject({ Fleets: ['shop', 'batch', 'edge'], Table: { Ref: earlier[0][0] } });
  });
});

describe('removal', () => {
  it('leaves only the table, under a name that a new stack will not want', () => {
    const kept = Object.values(full.Resources).filter((resource) => resource.DeletionPolicy?.startsWith('Retain'));
    expect(kept.map((resource) => resource.Type)).toEqual(['AWS::DynamoDB::Table']);
    expect(kept[0]?.Properties.TableName).toBeUndefined();
    expect(kept[0]?.Properties).toMatchObject({
      TimeToLiveSpecification: { AttributeName: 'expiresAt', Enabled: true },
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
    });
  });

  it('asks the guard before deleting anything else', () => {
    const [, guard] = resourcesOf(full, GUARD_TYPE);
    const others = Object.entries(full.Resources).filter(([, resource]) => resource !== guard);
    const [ownFunction] = guard.Properties.ServiceToken['Fn::GetAtt'];
    expect([...(guard.DependsOn ?? []), ownFunction].sort()).toEqual(others.map(([id]) => id).sort());
    expect(guard?.Properties.Table).toBeUndefined();
  });

  it('can be followed by a stack that takes the old table over', () => {
    const stack = createStack(createApp({ autoSynth: false }), PLACE);
    createService(new Construct(stack, 'Service'), bare, absentCode, { existingTable: 'left-behind' });
    const template = Assertions.fromStack(stack).toJSON() as Template;
    expect(resourcesOf(template, 'AWS::DynamoDB::Table')).toEqual([]);
    expect(JSON.parse(propertiesOf(template, 'AWS::SSM::Parameter')[0]?.Value)).toMatchObject({
      table: 'left-behind',
      isExistingTable: true,
    });
    expect(JSON.stringify(resourcesOf(template, 'AWS::IAM::Role'))).toContain(':table/left-behind"');
  });
});

describe('the rules', () => {
  it('listen only for the kinds of image source in use', () => {
    expect(sourcesOf(least)).toEqual(['rate(5 minutes)', 'aws.ec2', 'aws.states', 'rate(5 days)']);
    expect(sourcesOf(full)).toEqual(sourcesOf(least).toSpliced(3, 0, 'aws.imagebuilder', 'aws.ssm'));
  });

  it('may each invoke their targets', () => {
    const permissions = propertiesOf(full, 'AWS::Lambda::Permission');
    for (const [id, { Type, Properties }] of Object.entries(full.Resources)) {
      if (Type !== 'AWS::Events::Rule') continue;
      for (const { Arn } of Properties.Targets) {
        const grant = { FunctionName: Arn, SourceArn: { 'Fn::GetAtt': [id, 'Arn'] } };
        expect(permissions).toContainEqual(expect.objectContaining(grant));
      }
    }
  });

  it("keep within EventBridge's pattern size, however many parameters there are", () => {
    const fleets = Array.from({ length: 100 }, (_, n) => [
      `f${n}`,
      { group: `g${n}`, image: { parameter: `/images/of/fleet/number/${n}` } },
    ]);
    const template = templateOf(deploymentFrom({ fleets: Object.fromEntries(fleets) }, '.'));
    expect(sourcesOf(template)).toContain('aws.ssm');
    for (const rule of propertiesOf(template, 'AWS::Events::Rule')) {
      expect(JSON.stringify(rule.EventPattern ?? '').length).toBeLessThan(2048);
    }
  });
});

describe('the endpoint', () => {
  const routesOf = (template: Template) => propertiesOf(template, 'AWS::ApiGatewayV2::Route').map((r) => r.RouteKey);

  it('has a route only for what is configured', () => {
    expect(resourcesOf(least, 'AWS::ApiGatewayV2::Api')).toEqual([]);
    expect(routesOf(full)).toEqual(['POST /slack', 'POST /webhook']);
    expect(routesOf(templateOf({ ...everyFeature, slack: undefined }))).toEqual(['POST /webhook']);
  });

  it('limits the rate and logs requests', () => {
    expect(propertiesOf(full, 'AWS::ApiGatewayV2::Stage')[0]).toMatchObject({
      DefaultRouteSettings: { ThrottlingRateLimit: 10, ThrottlingBurstLimit: 20 },
      AccessLogSettings: { Format: expect.stringContaining('$context.status') },
    });
  });
});

describe('the alarms', () => {
  it('treat missing data as breaching only for the metric that the service always reports', () => {
    const alarms = propertiesOf(least, 'AWS::CloudWatch::Alarm');
    expect(Object.fromEntries(alarms.map((alarm) => [alarm.MetricName, alarm.TreatMissingData]))).toEqual({
      FailedRefreshes: 'notBreaching',
      SilentLocks: 'breaching',
      OverdueFleets: 'notBreaching',
      RefusedFleets: 'notBreaching',
    });
  });

  it('give a first deploy time to patch what is overdue, and people time to mend a refusal', () => {
    const alarms = propertiesOf(least, 'AWS::CloudWatch::Alarm');
    const hours = alarms.map(({ MetricName, Period, EvaluationPeriods }) => [
      MetricName,
      (Period * EvaluationPeriods) / 3600,
    ]);
    expect(Object.fromEntries(hours)).toMatchObject({ OverdueFleets: 24, RefusedFleets: 72 });
  });

  it("notify the fleet file's topic", () => {
    for (const alarm of propertiesOf(full, 'AWS::CloudWatch::Alarm')) {
      expect(alarm.AlarmActions).toEqual([everyFeature.notify?.topic]);
    }
  });
});
