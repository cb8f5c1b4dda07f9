import { describe, expect, it } from 'vitest';
import { pointedAt } from '../../core/launch/setting.ts';
import { frozen, NEW, OLD } from './kit/index.ts';

const spec = (Version, LaunchTemplateId = 'lt-1') => ({ LaunchTemplateSpecification: { LaunchTemplateId, Version } });
const mixed = (base, Overrides, OnDemandBaseCapacity = 0) => ({
  MixedInstancesPolicy: {
    LaunchTemplate: { ...spec(base), Overrides },
    InstancesDistribution: { OnDemandBaseCapacity },
  },
});
const m5 = { InstanceType: 'm5.large' };
const c5 = { InstanceType: 'c5.large' };
const arm = (number, template = 'lt-arm') => ({ InstanceType: 'm7g.large', ...spec(number, template) });
const on = (override, ImageId) => ({ ...override, ImageId });

describe('the launch setting that a group is pointed at', () => {
  it.each([
    ['is the destination itself for a plain launch template', NEW, OLD, OLD],
    [
      "keeps an operator's change to the mixed instances policy",
      mixed('2', [m5, c5], 3),
      mixed('1', [m5]),
      mixed('1', [m5, c5], 3),
    ],
    [
      'gives each template its own version',
      mixed('2', [c5, arm('8')]),
      mixed('1', [arm('7')]),
      mixed('1', [c5, arm('7')]),
    ],
    [
      'keeps two versions of one template apart',
      mixed('3', [arm('4', 'lt-1')], 3),
      mixed('1', [arm('2', 'lt-1')]),
      mixed('1', [arm('2', 'lt-1')], 3),
    ],
    [
      'sets the version on an override that was added with the same template',
      mixed('2', [arm('8'), arm('8')]),
      mixed('1', [arm('7')]),
      mixed('1', [arm('7'), arm('7')]),
    ],
    [
      "gives each override its type's AMI, and an added one the destination's",
      mixed('2', [on(m5, 'ami-new'), on(c5, 'ami-new'), on({ InstanceType: 'r5.large' }, 'ami-new')]),
      mixed('1', [on(m5, 'ami-old'), on(c5, 'ami-older')]),
      mixed('1', [on(m5, 'ami-old'), on(c5, 'ami-older'), on({ InstanceType: 'r5.large' }, 'ami-old')]),
    ],
    [
      'is the whole destination if the present policy cannot launch the same thing',
      mixed('2', [arm('8')]),
      mixed('1', [m5]),
      mixed('1', [m5]),
    ],
  ])('%s', (_, present, setting, pointed) => {
    expect(pointedAt(frozen(present), frozen({ setting, imageId: 'ami-old' }))).toEqual(pointed);
  });
});
