import type { GetInstanceProfileRequest, GetInstanceProfileResponse } from '@aws-sdk/client-iam';
import { ACCOUNT } from '../context.ts';
import type { Operation, Service } from '../service.ts';

const arnOf = (kind: string, name = ''): string => `arn:aws:iam::${ACCOUNT}:${kind}/${name}`;

/** A world lists no profiles: each one exists, and holds the role of the same name. */
const GetInstanceProfile: Operation<GetInstanceProfileRequest, GetInstanceProfileResponse> = {
  fields: ['InstanceProfileName'],
  writes: false,
  needs: (input) => [
    { action: 'iam:GetInstanceProfile', resource: arnOf('instance-profile', input.InstanceProfileName) },
  ],
  run({ InstanceProfileName: name }) {
    const common = { Path: '/', CreateDate: new Date(0) };
    const role = { ...common, RoleName: name, RoleId: 'AROASIMULATEDROLE', Arn: arnOf('role', name) };
    const profile = {
      InstanceProfileName: name,
      InstanceProfileId: 'AIPASIMULATEDPROFILE',
      Arn: arnOf('instance-profile', name),
    };
    return { InstanceProfile: { ...common, ...profile, Roles: [role] } };
  },
};

export const iam: Service = { GetInstanceProfile };
