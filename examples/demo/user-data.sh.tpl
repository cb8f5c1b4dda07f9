#!/bin/bash
set -euo pipefail

mkdir -p /mnt/uploads
echo '${efs_id}:/ /mnt/uploads efs _netdev,noresvport,tls 0 0' >> /etc/fstab
mount /mnt/uploads

echo 'ECS_CLUSTER=${cluster_name}' >> /etc/ecs/ecs.config
