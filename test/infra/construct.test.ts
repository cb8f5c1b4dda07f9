import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Template as Assertions } from 'aws-cdk-lib/assertions';
import { describe, expect, it } from 'vitest';
import { FleetRefresh, type FleetRefreshProps } from '../../infra/index.ts';
import { CONSTRUCT_ID } from '../../infra/names.ts';
import { createApp, createStack } from '../../infra/stack.ts';
import { bare, EVERY_FEATURE, everyFeature, PLACE, propertiesOf, type Template, templateOf } from './support.ts';

function deploy(props: FleetRefreshProps, region = PLACE.region) {
  const app = createApp({ autoSynth: false });
  const stack = createStack(app, { ...PLACE, region });
  const service = new FleetRefresh(stack, CONSTRUCT_ID, props);
  return { service, template: Assertions.fromStack(stack).toJSON() as Template, outdir: app.outdir };
}

const withoutCode = (template: Template) =>
  JSON.stringify(template, (key, value) => (key === 'S3Bucket' || key === 'S3Key' ? undefined : value), 1);

// The construct uploads the prebuilt handlers, which `npm test` builds first.
describe.runIf(existsSync('dist/functions'))('the FleetRefresh construct', () => {
  it('makes the template that the simulator runs, apart from where the code is', () => {
    const { template, service } = deploy({ config: EVERY_FEATURE });
    expect(withoutCode(template)).toEqual(withoutCode(templateOf(everyFeature)));
    expect(service.url).toBeDefined();
  });

  it('takes the fleet file as a value, and ships it in the layer', () => {
    const config = { fleets: { web: { group: 'web-hosts', image: { name: 'web-*' } } } };
    const { template, service, outdir } = deploy({ config });
    const [layer] = propertiesOf(template, 'AWS::Lambda::LayerVersion');
    const shipped = join(outdir, `asset.${layer?.Content.S3Key.replace('.zip', '')}`, 'deployment.json');
    expect(JSON.parse(readFileSync(shipped, 'utf8'))).toEqual(bare);
    expect(service.url).toBeUndefined();
  });

  it('refuses a topic or function in another region, which no call could reach', () => {
    expect(() => deploy({ config: EVERY_FEATURE }, 'eu-west-1')).toThrow(/in eu-west-1.*:pager\n.*:function:leave$/s);
  });

  it('refuses a wrong fleet file by its key', () => {
    const config = { fleets: { web: { group: 'web-*', image: { name: 'web-*' } } } };
    expect(() => deploy({ config })).toThrow(/fleets\.web\.group/);
  });
});
