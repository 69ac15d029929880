"""Real Harbor on Docker and Podman, and a scripted model on loopback for Terminus-2 to call."""

import json
import os
import re
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
import yaml

from recipes import run_recipe

CI = Path(__file__).parent
HARBOR_ENV = {
    "CONTAINERS_CONF": str(CI / "containers.conf"),
    "HARBOR_TELEMETRY": "0",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "OPENAI_API_KEY": "unused",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONPATH": str(CI),
}


@pytest.fixture(scope="session")
def harbor():
    def run(*args, **more_env):
        env = os.environ | HARBOR_ENV | more_env
        return subprocess.run(["harbor", *args], env=env, check=True, timeout=1800)

    return run


@pytest.fixture(scope="session")
def as_typed():
    def run(script, folder):
        """A line or a block of the manual, in a shell."""
        done = run_recipe(script, folder, Path(os.environ["PF_DRIFT"]).parent, **HARBOR_ENV)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


@pytest.fixture(scope="session")
def pf_drift(tmp_path_factory):
    def run(*args):
        command, cwd = [os.environ["PF_DRIFT"], *args], tmp_path_factory.getbasetemp()
        return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True)

    return run


@pytest.fixture(scope="session")
def export_for_docker(pf_drift):
    def export(dataset, seeds, kind="clean"):
        """A `--network none` export, changed only so that it builds with no image registry."""
        flags = "--seeds", seeds, "--kind", kind, "--network", "none"
        pf_drift("export", *flags, dataset).check_returncode()
        for folder in dataset.glob("*/environment"):
            dockerfile, compose = folder / "Dockerfile", folder / "docker-compose.yaml"
            stand_in = "FROM localhost/pf-drift-stand-in"
            dockerfile.write_text(re.sub(r"(?m)^FROM .*", stand_in, dockerfile.read_text()))
            settings = yaml.safe_load(compose.read_text())
            settings["services"]["main"]["build"] = {"network": "host"}
            compose.write_text(yaml.safe_dump(settings))
        return dataset

    return export


@pytest.fixture(scope="session")
def run_job(harbor, tmp_path_factory):
    def run(path, *args, **more_env):
        jobs = tmp_path_factory.mktemp("jobs")
        # Without --no-delete, each trial builds its image twice.
        flags = "-q", "-y", "--no-delete", "-n", "1", "--job-name", "job"
        harbor("run", "-p", path, "-o", jobs, *flags, *args, **more_env)
        return jobs / "job"

    return run


class ScriptedModel(BaseHTTPRequestHandler):
    """Types the model's script on the first turn, then says it is done. Unknown models fail."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        script = self.server.scripts.get(request["model"])
        if script is None:
            self.reply(401, {"error": {"message": "no such model", "code": "invalid_api_key"}})
            return
        first = all(message["role"] != "assistant" for message in request["messages"])
        commands = [{"keystrokes": script, "duration": 15}] if first else []
        turn = {"analysis": "-", "plan": "-", "commands": commands, "task_complete": not first}
        message = {"role": "assistant", "content": json.dumps(turn)}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        self.reply(200, {"id": "0", "model": request["model"], "choices": [choice], "usage": usage})

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture(scope="session")
def run_terminus(run_job, tmp_path_factory):
    def run(path, scripts, *args, settings=({},)):
        """Terminus-2 for each model name and setting. A model types its script into the shell."""
        with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
            server.scripts = scripts
            Thread(target=server.serve_forever, daemon=True).start()
            api = {"api_base": f"http://127.0.0.1:{server.server_port}/v1"}
            agents = [
                {"name": "terminus-2", "model_name": f"openai/{name}", "kwargs": api | kwargs}
                for name in scripts
                for kwargs in settings
            ]
            config = tmp_path_factory.mktemp("config") / "job.json"
            config.write_text(json.dumps({"agents": agents}))
            try:
                return run_job(path, "-c", config, *args)
            finally:
                server.shutdown()

    return run
