# yaml-language-server: $schema=../../schema/fleets.schema.json
# ECS hosts that mount an EFS file system, found by its creation token.
fleets:
  wiki:
    group: wiki-hosts
    image:
      name: ecs-host-*
    cluster: tools
    instanceRole: ecs-host
    discover:
      efs_id: { efs: { creationToken: wiki-data } }
    userData:
      template: user-data.sh.tpl
      vars: { mount_point: /mnt/wiki }
    steps:
      - name: efs-mounted
        run: mountpoint -q /mnt/wiki
