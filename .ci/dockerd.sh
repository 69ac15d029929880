#!/bin/bash
# Runs a private Docker engine at DIR/docker.sock, which changes nothing else on the machine.
set -euo pipefail
cd "$1"

# Unpacked and not installed, so that no service starts and any installed client stays as it is.
apt-get download -qq -o APT::Sandbox::User=root docker.io containerd
for package in ./*.deb; do dpkg -x "$package" .; done
echo '{}' > daemon.json

PATH="$PWD/usr/sbin:$PWD/usr/bin:$PATH" exec dockerd --log-level error \
    --config-file "$PWD/daemon.json" --data-root "$PWD/data" --exec-root "$PWD/run" \
    --pidfile "$PWD/pid" --host "unix://$PWD/docker.sock" \
    --bridge=none --iptables=false --ip-forward=false --ip-masq=false \
    --default-ulimit nofile=1024:1024
