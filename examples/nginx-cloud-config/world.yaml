# Three hosts in a target group, and a new AMI at second 10.
# In this folder: fleet-refresh simulate --config fleets.yaml --world world.yaml
events:
  - { at: 10, type: image, image: { ImageId: ami-0a1b2c3d4e5f60002, Name: linux-base-2026-01 } }

Images:
  - { ImageId: ami-0a1b2c3d4e5f60001, Name: linux-base-2025-12, CreationDate: "2025-12-01T00:00:00Z" }

AutoScalingGroups:
  - AutoScalingGroupName: site-hosts
    MinSize: 3
    MaxSize: 6
    DesiredCapacity: 3
    VPCZoneIdentifier: subnet-0a1b2c3d4e5f6000a,subnet-0a1b2c3d4e5f6000b
    LaunchTemplate: { LaunchTemplateId: lt-0a1b2c3d4e5f60001, Version: "1" }
    TargetGroupARNs: ["arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/site/0a1b2c3d4e5f6001"]

LaunchTemplateVersions:
  - LaunchTemplateId: lt-0a1b2c3d4e5f60001
    LaunchTemplateName: site-hosts
    VersionNumber: 1
    DefaultVersion: true
    LaunchTemplateData:
      ImageId: ami-0a1b2c3d4e5f60001
      InstanceType: m6i.large
      IamInstanceProfile: { Name: site-host }
      SecurityGroupIds: [sg-0a1b2c3d4e5f60001]
      UserData: I2Nsb3VkLWNvbmZpZwpwYWNrYWdlczogW25naW54XQo=

Subnets:
  - { SubnetId: subnet-0a1b2c3d4e5f6000a, AvailabilityZone: us-east-1a }
  - { SubnetId: subnet-0a1b2c3d4e5f6000b, AvailabilityZone: us-east-1b }

SecurityGroups:
  - { GroupId: sg-0a1b2c3d4e5f60001, GroupName: site-hosts }

TargetGroups:
  - TargetGroupArn: arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/site/0a1b2c3d4e5f6001
    TargetGroupName: site
    Port: 8080
