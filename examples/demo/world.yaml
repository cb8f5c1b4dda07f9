# A simulated account: eight hosts that run 24 tasks, and a new AMI at second 10.
timing: { jitter: 0.15 }

events:
  - at: 10
    type: image
    image: { ImageId: ami-0b7e41d96c2f5a803, Name: web-host-2026-01-05 }

Images:
  - { ImageId: ami-03f8a25c71d9e64b0, Name: web-host-2025-12-01, CreationDate: "2025-12-01T06:00:00Z" }

AutoScalingGroups:
  - AutoScalingGroupName: web-asg
    MinSize: 4
    MaxSize: 12
    DesiredCapacity: 8
    HealthCheckGracePeriod: 300
    VPCZoneIdentifier: subnet-0a19c4e7d3b2f8561,subnet-0b62d8f1a7c5e9340
    LaunchTemplate: { LaunchTemplateId: lt-05c3e8a1f74b2d960, Version: "1" }

LaunchTemplateVersions:
  - LaunchTemplateId: lt-05c3e8a1f74b2d960
    LaunchTemplateName: web-hosts
    VersionNumber: 1
    DefaultVersion: true
    LaunchTemplateData:
      ImageId: ami-03f8a25c71d9e64b0
      InstanceType: m6i.large
      IamInstanceProfile: { Name: web-host }
      SecurityGroupIds: [sg-07d2b9e4c1a68f350]
      # user-data.sh.tpl, rendered
      UserData: IyEvYmluL2Jhc2gKc2V0IC1ldW8gcGlwZWZhaWwKCm1rZGlyIC1wIC9tbnQvdXBsb2FkcwplY2hvICdmcy0wZDQxYzdlOTJiNWEzOGY2MDovIC9tbnQvdXBsb2FkcyBlZnMgX25ldGRldixub3Jlc3Zwb3J0LHRscyAwIDAnID4+IC9ldGMvZnN0YWIKbW91bnQgL21udC91cGxvYWRzCgplY2hvICdFQ1NfQ0xVU1RFUj1wcm9kdWN0aW9uJyA+PiAvZXRjL2Vjcy9lY3MuY29uZmlnCg==

clusters:
  - { clusterName: production }
services:
  - { serviceName: storefront, clusterArn: production, desiredCount: 24 }

Subnets:
  - { SubnetId: subnet-0a19c4e7d3b2f8561, AvailabilityZone: us-east-1a }
  - { SubnetId: subnet-0b62d8f1a7c5e9340, AvailabilityZone: us-east-1b }

SecurityGroups:
  - { GroupId: sg-07d2b9e4c1a68f350, GroupName: web-hosts }
  - GroupId: sg-0e5a1c8f36d7b4920
    GroupName: web-uploads
    IpPermissions:
      - { IpProtocol: tcp, FromPort: 2049, ToPort: 2049, UserIdGroupPairs: [{ GroupId: sg-07d2b9e4c1a68f350 }] }

FileSystems:
  - { FileSystemId: fs-0d41c7e92b5a38f60, CreationToken: web-uploads }
MountTargets:
  - MountTargetId: fsmt-01b6e3d8a4c7f2950
    FileSystemId: fs-0d41c7e92b5a38f60
    SubnetId: subnet-0a19c4e7d3b2f8561
    SecurityGroups: [sg-0e5a1c8f36d7b4920]
  - MountTargetId: fsmt-09f4a7c2e1d5b8630
    FileSystemId: fs-0d41c7e92b5a38f60
    SubnetId: subnet-0b62d8f1a7c5e9340
    SecurityGroups: [sg-0e5a1c8f36d7b4920]
