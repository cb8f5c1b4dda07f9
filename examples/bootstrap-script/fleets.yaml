# yaml-language-server: $schema=../../schema/fleets.schema.json
# A plain script, sent as it is: under `file`, ${...} belongs to the shell.
fleets:
  workers:
    group: workers
    image:
      parameter: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64
    instanceRole: worker
    userData:
      file: bootstrap.sh
