#!/bin/bash
# Builds a stand-in for the pinned base image, for machines that reach no image registry.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle=/etc/ssl/certs/ca-certificates.crt

mmdebstrap --quiet --variant=minbase bookworm "$work/root"
micromamba create -q -y -p "$work/python" --always-copy --relocate-prefix /usr/local \
    -c conda-forge python=3.12 pip
cp -a --remove-destination "$work/python/." "$work/root/usr/local/"
install -D -m 644 "$bundle" "$work/root$bundle"

tar -C "$work/root" -c . | podman import --quiet \
    --change "ENV PATH=/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin" \
    --change "ENV PIP_CERT=$bundle" \
    - localhost/pf-drift-stand-in
