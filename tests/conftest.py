"""Where the inputs and the logs are."""

import os
from pathlib import Path

import pytest


@pytest.fixture
def app() -> Path:
    folder = Path(os.environ.get("APP_DIR") or "/app")
    if not folder.is_dir():
        pytest.fail(f"There is no {folder}. Set APP_DIR to the inputs' folder.", pytrace=False)
    return folder


@pytest.fixture
def logs() -> Path:
    return Path(os.environ.get("VERIFIER_LOG_DIR") or "/logs/verifier")
