# python:3.12.11-slim-bookworm, by digest alone, as some back ends refuse a tag beside it.
FROM python@sha256:519591d6871b7bc437060736b9f7456b8731f1499a57e22e6c285135ae657bf7

# Terminus-2 needs tmux and asciinema, and cannot fetch them with no network.
RUN apt-get update \
    && apt-get install -y --no-install-recommends tmux \
    && rm -rf /var/lib/apt/lists/*

COPY requirements.txt /tmp/requirements.txt
RUN pip install --no-cache-dir --only-binary :all: --no-deps -r /tmp/requirements.txt \
    && pip check \
    && rm /tmp/requirements.txt

# The agent owns its home and the output folder. The inputs stay root's.
RUN useradd --create-home --shell /bin/bash agent \
    && install -d /app \
    && install -d -o agent -g agent /app/output

COPY *.py /tmp/generator/

# The seed comes last, so that all seeds share every layer above. The agent sees only the inputs,
# so the generator goes, and its record of what it wrote.
ARG KIND=clean
ARG SEED=1
RUN python /tmp/generator/generate.py --seed "$SEED" --kind "$KIND" --out /app \
    && rm -rf /tmp/generator /app/.pf-drift.sha256

WORKDIR /app
