#!/bin/bash
set -eu
exec python3 "$(dirname -- "${BASH_SOURCE[0]}")/solve.py" --app="${APP_DIR:-/app}"
