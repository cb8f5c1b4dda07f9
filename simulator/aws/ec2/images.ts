import type * as sdk from '@aws-sdk/client-ec2';
import { type Environment, HOUR_MS, LONG_AGO } from '../environment.ts';
import { type Place, publicArnOf } from '../place.ts';
import { AwsError, type AwsService, type Operation } from '../service.ts';
import { resourceTagKeys } from '../tags.ts';
import { image as imageRecord } from '../world/compute.ts';
import type { World } from '../world/index.ts';
import { byIds, ec2Page, type FilterFields, filtered } from './listing.ts';

type GivenImage = World['Images'][number];
export type Image = GivenImage & { CreationDate: string; OwnerId: string };

export function imageArn(place: Place, imageId: string): string {
  return publicArnOf(place, 'ec2', `image/${imageId}`);
}

export class Images {
  private readonly environment: Environment;
  private readonly entries = new Map<string, { image: Image; addedAt: number }>();

  constructor(environment: Environment) {
    this.environment = environment;
    const { Images: given } = environment.world;
    // Undated images were made a day before the start, a second apart in the order given.
    const dayBefore = environment.startedAt - 24 * HOUR_MS;
    for (const [n, image] of given.entries()) this.put(image, dayBefore - (given.length - n) * 1000, LONG_AGO);
  }

  get(imageId: string): Image | undefined {
    return this.entries.get(imageId)?.image;
  }

  all(): Image[] {
    return [...this.entries.values()].map(({ image }) => image);
  }

  visible(imageId: string): Image | undefined {
    const entry = this.entries.get(imageId);
    return entry && this.environment.isVisible(entry.addedAt) ? entry.image : undefined;
  }

  /** Adds an AMI. A second event for the same AMI updates it, and keeps its creation date. */
  add(given: GivenImage, silent: boolean): Image {
    const known = this.entries.get(given.ImageId);
    const createdAt = known ? Date.parse(known.image.CreationDate) : Date.now();
    const image = this.put({ ...known?.image, ...given }, createdAt, known?.addedAt ?? Date.now());
    if (!silent) this.announce(image);
    return image;
  }

  deregister(image: Image): void {
    image.State = 'deregistered';
    this.announce(image);
  }

  private put(given: GivenImage, createdAt: number, addedAt: number): Image {
    const windows = given.Platform?.toLowerCase() === 'windows';
    const RootDeviceName = given.RootDeviceName ?? (windows ? '/dev/sda1' : '/dev/xvda');
    const image: Image = {
      Name: given.ImageId,
      ImageType: 'machine',
      Public: given.ImageOwnerAlias === 'amazon',
      PlatformDetails: windows ? 'Windows' : 'Linux/UNIX',
      RootDeviceType: 'ebs',
      RootDeviceName,
      BlockDeviceMappings: [{ DeviceName: RootDeviceName, Ebs: { VolumeSize: 8, DeleteOnTermination: true } }],
      VirtualizationType: 'hvm',
      EnaSupport: true,
      ...given,
      OwnerId: given.OwnerId ?? this.environment.world.account,
      CreationDate: new Date(given.CreationDate ?? createdAt).toISOString(),
    };
    this.entries.set(image.ImageId, { image, addedAt });
    return image;
  }

  private announce({ ImageId, State }: Image): void {
    this.environment.context.emit({
      source: 'aws.ec2',
      'detail-type': 'EC2 AMI State Change',
      resources: [imageArn(this.environment.world, ImageId)],
      detail: { RequestId: this.environment.uuid(), ImageId, State, ErrorMessage: '' },
    });
  }
}

const FILTERS: FilterFields<Image> = {
  'image-id': (image) => image.ImageId,
  name: (image) => image.Name,
  state: (image) => image.State,
  architecture: (image) => image.Architecture,
  'creation-date': (image) => image.CreationDate,
  'image-type': (image) => image.ImageType,
  'is-public': (image) => image.Public,
  'owner-id': (image) => image.OwnerId,
  'owner-alias': (image) => image.ImageOwnerAlias,
  platform: (image) => image.Platform,
};

export function imageNotFound(imageIds: string): AwsError {
  return new AwsError('InvalidAMIID.NotFound', `The image id '[${imageIds}]' does not exist`);
}

export function imageOperations(environment: Environment, images: Images): AwsService {
  const { context } = environment;
  return {
    DescribeImages: {
      fields: ['ImageIds', 'Owners', 'Filters', 'IncludeDeprecated', 'IncludeDisabled', 'MaxResults', 'NextToken'],
      writes: false,
      run(input) {
        const { ImageIds: ids = [], Owners = [] } = input;
        const malformed = ids.find((id) => !id.startsWith('ami-'));
        if (malformed !== undefined)
          throw new AwsError('InvalidAMIID.Malformed', `Invalid id: "${malformed}" (expecting "ami-...")`);
        const asked =
          ids.length > 0
            ? byIds(ids, (id) => images.visible(id), imageNotFound)
            : images.all().filter((image) => images.visible(image.ImageId) && isListed(image, context, input));
        const owners = Owners.map((owner) => (owner === 'self' ? context.account : owner));
        const shown = asked.filter(
          ({ State, OwnerId, ImageOwnerAlias = '' }) =>
            State !== 'deregistered' &&
            (State !== 'disabled' || input.IncludeDisabled) &&
            (owners.length === 0 || owners.includes(OwnerId) || owners.includes(ImageOwnerAlias)),
        );
        const page = ec2Page(context, filtered(shown, input.Filters, FILTERS), (each) => each.ImageId, input, { ids });
        return { Images: page.items, NextToken: page.next };
      },
    } satisfies Operation<sdk.DescribeImagesRequest, sdk.DescribeImagesResult>,

    RegisterImage: {
      fields: [
        'Name',
        'Description',
        'Architecture',
        'BlockDeviceMappings',
        'RootDeviceName',
        'VirtualizationType',
        'BootMode',
        'EnaSupport',
        'ImdsSupport',
        'SriovNetSupport',
        'TagSpecifications',
      ],
      writes: true,
      needs: () => [{ action: 'ec2:RegisterImage', resource: imageArn(context, '*') }],
      run({ TagSpecifications = [], ...request }) {
        const { Name = '' } = request;
        if (!/^[\w()[\] ./'@-]{3,128}$/.test(Name))
          throw new AwsError('InvalidAMIName.Malformed', 'AMI names must be between 3 and 128 characters long.');
        const twin = images
          .all()
          .find((each) => each.Name === Name && each.OwnerId === context.account && each.State !== 'deregistered');
        if (twin)
          throw new AwsError('InvalidAMIName.Duplicate', `AMI name ${Name} is already in use by AMI ${twin.ImageId}`);
        const Tags = TagSpecifications.flatMap((each) => (each.ResourceType === 'image' ? (each.Tags ?? []) : []));
        const { data, error } = imageRecord.safeParse({ ...request, Tags, ImageId: environment.id('ami') });
        if (!data) throw new AwsError('InvalidParameterValue', `Invalid value for ${error.issues[0]?.path.join('.')}.`);
        return { ImageId: images.add(data, false).ImageId };
      },
    } satisfies Operation<sdk.RegisterImageRequest, sdk.RegisterImageResult>,

    DeregisterImage: {
      fields: ['ImageId'],
      writes: true,
      needs: ({ ImageId = '' }) => [
        {
          action: 'ec2:DeregisterImage',
          resource: imageArn(context, ImageId),
          context: resourceTagKeys('ec2:ResourceTag', images.get(ImageId)?.Tags),
        },
      ],
      run({ ImageId = '' }) {
        const image = images.get(ImageId);
        if (!image) throw imageNotFound(ImageId);
        if (image.State === 'deregistered')
          throw new AwsError('InvalidAMIID.Unavailable', `The image ID '${ImageId}' is no longer available`);
        images.deregister(image);
        return { Return: true };
      },
    } satisfies Operation<sdk.DeregisterImageRequest, sdk.DeregisterImageResult>,
  };
}

/** A deprecated AMI drops out of listings, except its owner's. */
function isListed(
  { DeprecationTime, OwnerId }: Image,
  { account }: Place,
  { IncludeDeprecated }: sdk.DescribeImagesRequest,
): boolean {
  return IncludeDeprecated || OwnerId === account || !DeprecationTime || Date.parse(DeprecationTime) > Date.now();
}
