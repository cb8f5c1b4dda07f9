# Three hosts. At second 10 AWS moves its public parameter, which raises no event: the schedule notices.
# In this folder: fleet-refresh simulate --config fleets.yaml --world world.yaml
events:
  - at: 10
    type: parameter
    name: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64
    value: ami-0a1b2c3d4e5f60002
until: 600

Images:
  - ImageId: ami-0a1b2c3d4e5f60001
    Name: al2023-ami-2025-12
    OwnerId: "137112412989"
    ImageOwnerAlias: amazon
    CreationDate: "2025-12-01T00:00:00Z"
  - ImageId: ami-0a1b2c3d4e5f60002
    Name: al2023-ami-2026-01
    OwnerId: "137112412989"
    ImageOwnerAlias: amazon
    CreationDate: "2026-01-01T00:00:00Z"

AutoScalingGroups:
  - AutoScalingGroupName: workers
    MinSize: 3
    MaxSize: 6
    DesiredCapacity: 3
    VPCZoneIdentifier: subnet-0a1b2c3d4e5f6000a,subnet-0a1b2c3d4e5f6000b
    LaunchTemplate: { LaunchTemplateId: lt-0a1b2c3d4e5f60001, Version: "1" }

LaunchTemplateVersions:
  - LaunchTemplateId: lt-0a1b2c3d4e5f60001
    LaunchTemplateName: workers
    VersionNumber: 1
    DefaultVersion: true
    LaunchTemplateData:
      ImageId: ami-0a1b2c3d4e5f60001
      InstanceType: m6i.large
      IamInstanceProfile: { Name: worker }
      SecurityGroupIds: [sg-0a1b2c3d4e5f60001]
      UserData: IyEvYmluL2Jhc2gKZG5mIGluc3RhbGwgLXkgZG9ja2VyCg==

Subnets:
  - { SubnetId: subnet-0a1b2c3d4e5f6000a, AvailabilityZone: us-east-1a }
  - { SubnetId: subnet-0a1b2c3d4e5f6000b, AvailabilityZone: us-east-1b }

SecurityGroups:
  - { GroupId: sg-0a1b2c3d4e5f60001, GroupName: workers }

Parameters:
  - Name: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64
    Value: ami-0a1b2c3d4e5f60001
