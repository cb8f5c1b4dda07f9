#!/bin/bash
set -euo pipefail

# The agent starts even after a failed script, and its tasks would then write to the root disk.
trap '[ $? -eq 0 ] || systemctl mask --now --no-block ecs' EXIT

echo 'ECS_CLUSTER=${cluster_name}' >> /etc/ecs/ecs.config

rpm -q amazon-efs-utils || yum install -y amazon-efs-utils
mkdir -p ${mount_point}
echo '${efs_id}:/ ${mount_point} efs _netdev,noresvport,tls 0 0' >> /etc/fstab

# The name of a new mount target can take 90 seconds to resolve.
for attempt in $(seq 12); do
  mount ${mount_point} && break
  echo "Mounting ${efs_id} failed on attempt $attempt" >&2
  sleep 10
done
mountpoint ${mount_point}

# After a reboot this script does not run, so systemd must hold the agent back.
mkdir -p /etc/systemd/system/ecs.service.d
cat > /etc/systemd/system/ecs.service.d/efs.conf <<'UNIT'
[Unit]
RequiresMountsFor=${mount_point}
UNIT
systemctl daemon-reload
