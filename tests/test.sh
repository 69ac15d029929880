#!/bin/bash
# Grades $APP_DIR/output/drift.json. Exits 0 with a reward, or 1 with none.
set -u
tests=$(dirname -- "${BASH_SOURCE[0]}")
export APP_DIR=${APP_DIR:-/app} VERIFIER_LOG_DIR=${VERIFIER_LOG_DIR:-/logs/verifier}
logs=$VERIFIER_LOG_DIR

mkdir -p -- "$logs" && rm -f -- "$logs"/{reward,reward-details,ctrf}.json || exit 1
# -P keeps the current folder off the import path, and -B keeps caches out of the task.
python3 -P -B -m pytest -c "$tests/pytest.ini" --ctrf="$logs/ctrf.json" "$tests/test_drift.py"

# pytest exits 1 for a wrong answer, but also when it is missing, so look for its files too.
[[ $? -le 1 && -s $logs/reward.json && -s $logs/ctrf.json ]] && exit 0
rm -f -- "$logs"/{reward,reward-details}.json
echo "The verifier could not do its job, so there is no reward." >&2
exit 1
