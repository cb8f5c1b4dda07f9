import type { GetInstanceProfileRequest, GetInstanceProfileResponse } from '@aws-sdk/client-iam';
import { iamArnOf, type Place } from '../place.ts';
import type { AwsService, Operation } from '../service.ts';
import type { World } from '../world/index.ts';
import { lastName } from '../world/names.ts';

export type Profiles = Place & Pick<World, 'InstanceProfiles'>;
type Profile = World['InstanceProfiles'][number];

/** `reference` is a name or an ARN. A profile that the world does not list holds the role of its own name and path. */
function profileOf({ InstanceProfiles }: Profiles, reference: string): Profile {
  const name = lastName(reference);
  const Path = /:instance-profile(.*\/)/.exec(reference)?.[1] ?? '/';
  const listed = InstanceProfiles.find(({ InstanceProfileName }) => InstanceProfileName === name);
  return listed ?? { InstanceProfileName: name, Path, Roles: [{ RoleName: name, Path }] };
}

function roleArnOf(place: Place, { Arn, Path, RoleName }: Profile['Roles'][number]): string {
  return Arn ?? iamArnOf(place, `role${Path}${RoleName}`);
}

/** A profile holds one role or none. */
export function roleArnsOf(world: Profiles, reference: string): string[] {
  return profileOf(world, reference).Roles.map((role) => roleArnOf(world, role));
}

export function createIam(world: Profiles): AwsService {
  const arnOfProfile = ({ Arn, Path, InstanceProfileName }: Profile): string =>
    Arn ?? iamArnOf(world, `instance-profile${Path}${InstanceProfileName}`);

  const GetInstanceProfile: Operation<GetInstanceProfileRequest, GetInstanceProfileResponse> = {
    fields: ['InstanceProfileName'],
    writes: false,
    needs: ({ InstanceProfileName = '' }) => [
      { action: 'iam:GetInstanceProfile', resource: arnOfProfile(profileOf(world, InstanceProfileName)) },
    ],
    run({ InstanceProfileName = '' }) {
      const profile = profileOf(world, InstanceProfileName);
      const CreateDate = new Date(0);
      const Roles = profile.Roles.map((role) => {
        const { RoleName, Path, RoleId = 'AROASIMULATEDROLE' } = role;
        return { RoleName, Path, RoleId, Arn: roleArnOf(world, role), CreateDate };
      });
      const { Path, InstanceProfileId = 'AIPASIMULATEDPROFILE' } = profile;
      const Arn = arnOfProfile(profile);
      return { InstanceProfile: { InstanceProfileName, InstanceProfileId, Path, Arn, CreateDate, Roles } };
    },
  };

  return { GetInstanceProfile };
}
