"""Real Harbor on Podman, and a scripted model on loopback for Terminus-2 to call."""

import json
import os
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

CI = Path(__file__).parent


@pytest.fixture(scope="session")
def harbor():
    env = os.environ | {
        "CONTAINERS_CONF": str(CI / "containers.conf"),
        "HARBOR_TELEMETRY": "0",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "OPENAI_API_KEY": "unused",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": str(CI),
    }
    return lambda *args: subprocess.run(["harbor", *args], env=env, check=True, timeout=1800)


@pytest.fixture(scope="session")
def run_job(harbor, tmp_path_factory):
    def run(path, *args):
        jobs = tmp_path_factory.mktemp("jobs")
        # Without --no-delete, each trial builds its image twice.
        backend = ["-e", "offline_podman:OfflinePodman", "--no-delete", "-n", "1"]
        harbor("run", "-q", "-y", "-p", path, "-o", jobs, "--job-name", "job", *backend, *args)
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
def run_terminus(run_job):
    def run(path, scripts):
        """One Terminus-2 trial for each model name, which types its script into the shell."""
        with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
            server.scripts = scripts
            Thread(target=server.serve_forever, daemon=True).start()
            models = [arg for name in scripts for arg in ("-m", f"openai/{name}")]
            api = f"api_base=http://127.0.0.1:{server.server_port}/v1"
            try:
                return run_job(path, "-a", "terminus-2", "--ak", api, *models)
            finally:
                server.shutdown()

    return run
