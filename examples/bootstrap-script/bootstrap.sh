#!/bin/bash
set -euo pipefail

dnf install -y docker
systemctl enable --now --no-block docker

state_dir="${STATE_DIR:-/var/lib/worker}"
mkdir -p "${state_dir}"
date --iso-8601=seconds > "${state_dir}/bootstrapped"
