# The fleet that `fleet-refresh simulate` rolls when it is given no files: ECS hosts that mount EFS.
fleets:
  web:
    group: web-asg
    image:
      name: web-host-*
    cluster: production
    instanceRole: web-host
    discover:
      efs_id: { efs: { creationToken: web-uploads } }
    userData:
      template: user-data.sh.tpl
