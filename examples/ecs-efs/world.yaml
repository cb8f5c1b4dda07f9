# Four ECS hosts, a file system with a mount target in each zone, and a new AMI at second 10.
# In this folder: fleet-refresh simulate --config fleets.yaml --world world.yaml
events:
  - { at: 10, type: image, image: { ImageId: ami-0a1b2c3d4e5f60002, Name: ecs-host-2026-01 } }

Images:
  - { ImageId: ami-0a1b2c3d4e5f60001, Name: ecs-host-2025-12, CreationDate: "2025-12-01T00:00:00Z" }

AutoScalingGroups:
  - AutoScalingGroupName: wiki-hosts
    MinSize: 4
    MaxSize: 8
    DesiredCapacity: 4
    VPCZoneIdentifier: subnet-0a1b2c3d4e5f6000a,subnet-0a1b2c3d4e5f6000b
    LaunchTemplate: { LaunchTemplateId: lt-0a1b2c3d4e5f60001, Version: "1" }

LaunchTemplateVersions:
  - LaunchTemplateId: lt-0a1b2c3d4e5f60001
    LaunchTemplateName: wiki-hosts
    VersionNumber: 1
    DefaultVersion: true
    LaunchTemplateData:
      ImageId: ami-0a1b2c3d4e5f60001
      InstanceType: m6i.large
      IamInstanceProfile: { Name: ecs-host }
      SecurityGroupIds: [sg-0a1b2c3d4e5f60001]
      UserData: IyEvYmluL2Jhc2gKZWNobyBFQ1NfQ0xVU1RFUj10b29scyA+PiAvZXRjL2Vjcy9lY3MuY29uZmlnCg==

Subnets:
  - { SubnetId: subnet-0a1b2c3d4e5f6000a, AvailabilityZone: us-east-1a }
  - { SubnetId: subnet-0a1b2c3d4e5f6000b, AvailabilityZone: us-east-1b }

SecurityGroups:
  - { GroupId: sg-0a1b2c3d4e5f60001, GroupName: wiki-hosts }
  - GroupId: sg-0a1b2c3d4e5f60002
    GroupName: wiki-data
    IpPermissions:
      - { IpProtocol: tcp, FromPort: 2049, ToPort: 2049, UserIdGroupPairs: [{ GroupId: sg-0a1b2c3d4e5f60001 }] }

FileSystems:
  - { FileSystemId: fs-0a1b2c3d4e5f60001, CreationToken: wiki-data }

MountTargets:
  - MountTargetId: fsmt-0a1b2c3d4e5f6000a
    FileSystemId: fs-0a1b2c3d4e5f60001
    SubnetId: subnet-0a1b2c3d4e5f6000a
    SecurityGroups: [sg-0a1b2c3d4e5f60002]
  - MountTargetId: fsmt-0a1b2c3d4e5f6000b
    FileSystemId: fs-0a1b2c3d4e5f60001
    SubnetId: subnet-0a1b2c3d4e5f6000b
    SecurityGroups: [sg-0a1b2c3d4e5f60002]

clusters:
  - { clusterName: tools }
services:
  - { serviceName: wiki, clusterArn: tools, desiredCount: 8 }
