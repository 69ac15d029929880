name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test
      - run: make check

  oracle-on-docker:
    runs-on: ubuntu-latest
    env:
      HARBOR_TELEMETRY: "0"
      LITELLM_LOCAL_MODEL_COST_MAP: "True"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install harbor==0.26.0
      - run: harbor lint --select ALL .
      - run: harbor run -y -p . -a oracle -o "$RUNNER_TEMP/jobs" --job-name oracle
      # harbor run exits 0 whatever the reward, so read the trial's result.
      - name: Require a reward of 1.0
        run: |
          pip install .
          pf-drift report "$RUNNER_TEMP/jobs/oracle" --fail-under 1
