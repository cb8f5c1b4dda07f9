# yaml-language-server: $schema=../../schema/fleets.schema.json
# Two hosts without ECS, in a group that may not grow. They keep their user data; only the AMI changes.
fleets:
  relay:
    group: mail-relay
    image:
      name: mail-relay-*
    instanceRole: mail-relay
    rollout:
      # One host goes while the other serves. At the default of 100, a third is launched first.
      minHealthyPercentage: 50
    steps:
      - name: postfix-running
        run: systemctl is-active postfix
