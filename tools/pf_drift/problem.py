"""One seed of the task, for harnesses that have no container."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pf_drift.task import TASK, folder, generate, grading, household, reference, submission, verify

_PATH = re.compile(r'(?=.*(?:[/\\]|\.json$))[^\n{}\[\]"]+')  # one line that cannot be JSON


@dataclass(frozen=True)
class Result:
    rewards: dict[str, float]  # as in reward.json
    causes: dict[str, list[str]]  # by metric
    faults: dict[str, list[str]]  # by metric
    hints: dict[str, str] = field(default_factory=dict, compare=False)  # by cause


def _plain(node: Any, copies: dict[int, Any]) -> Any:
    """The same, with NumPy's scalars and exact numbers as the plain values that they stand for."""
    if isinstance(node, dict | list | tuple):
        # Copied once each, as a few lists that hold each other can spell out an endless report.
        if id(node) not in copies:
            copies[id(node)] = (
                {_plain(key, copies): _plain(value, copies) for key, value in node.items()}
                if isinstance(node, dict)
                else [_plain(item, copies) for item in node]
            )
        return copies[id(node)]
    if type(node).__module__ == "numpy" and node.shape == ():
        node = node.item()
    return float(node) if isinstance(node, Real | Decimal) and not isinstance(node, int) else node


def _to_json(report: object) -> bytes:
    """The report's JSON, cut off once it is past the verifier's limit."""
    content = bytearray()
    # Compact, so that the limit falls only on a report that cannot be written within it.
    for piece in json.JSONEncoder(separators=(",", ":")).iterencode(_plain(report, {})):
        content += piece.encode()
        if len(content) > submission.MAX_BYTES:
            break
    return bytes(content)


def _as_floats(figures: reference.BySleeve) -> dict[str, float]:
    return {sleeve: float(figure) for sleeve, figure in figures.items()}


class Problem:
    """A seed's household, and the verifier's own grading. Using it never changes it."""

    def __init__(self, seed: int | Integral, kind: str = "clean") -> None:
        if isinstance(seed, bool) or not isinstance(seed, Integral) or seed < 0:
            raise ValueError(f"the seed must be an int from 0, not {seed!r}")
        self.seed, self.kind = int(seed), kind
        self._files = generate.generate(self.seed, kind)
        self._household = household.parse_household(self._files)
        self._answer = reference.work_out(self._household)

    def __repr__(self) -> str:
        return f"Problem(seed={self.seed}, kind={self.kind!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Problem):
            return NotImplemented
        return (self.seed, self.kind) == (other.seed, other.kind)

    def __hash__(self) -> int:
        return hash((self.seed, self.kind))

    def __reduce__(self) -> tuple[type["Problem"], tuple[int, str]]:
        return type(self), (self.seed, self.kind)

    @property
    def instruction(self) -> str:
        """The text that an agent gets, without the canary."""
        text = (TASK / "instruction.md").read_text(encoding="utf-8")
        return re.sub(r"\A<!--.*canary.*-->\n+", "", text)

    @property
    def files(self) -> dict[str, str]:
        """The text of each input file, by its path under the app folder."""
        return dict(self._files)

    @property
    def answer(self) -> dict[str, Any]:
        """A report that scores 1.0."""
        answer, drift = self._answer, _as_floats(self._answer.drift)
        return {
            "as_of": answer.as_of,
            "account_weights": {a: _as_floats(row) for a, row in answer.account_weights.items()},
            "household_weights": _as_floats(answer.household_weights),
            "drift": drift,
            "breaches": [
                {"sleeve": sleeve, "rule": rule, "drift": drift[sleeve]}
                for sleeve, rule in sorted(answer.breaches)
            ],
        }

    def write(self, app: str | os.PathLike[str]) -> None:
        """Write the inputs and their record as generate.py does, or raise FileExistsError."""
        folder.write_seed(self._files, Path(app))

    @contextmanager
    def app(self) -> Iterator[Path]:
        """A temporary folder, laid out as /app is: the inputs, and an empty output/."""
        with TemporaryDirectory(prefix="pf-drift-", ignore_cleanup_errors=True) as scratch:
            app = Path(scratch, "app")
            (app / "output").mkdir(parents=True)
            self.write(app)
            (app / folder.RECORD).unlink()
            yield app

    def grade(self, report: object) -> Result:
        """Grade a dict, JSON as str or bytes, or the Path of a file. No report makes this raise."""
        if isinstance(report, str) and len(report) < 4096 and _PATH.fullmatch(report):
            return self._unreadable("a str is read as JSON: to grade a file, pass a pathlib.Path")
        source: submission.Source
        try:
            if isinstance(report, os.PathLike):
                source = Path(report)
            elif isinstance(report, str):
                source = report[: submission.MAX_BYTES + 1].encode(errors="surrogatepass")
            elif isinstance(report, bytes | bytearray):
                source = bytes(report)
            else:
                source = _to_json(report)
        except Exception as error:  # a dict may hold anything
            why = submission.show(str(error))
            return self._unreadable(f"the report cannot be written as JSON: {why}")
        verdict = verify.judge(source, self._household, self._answer)
        rewards = grading.rewards(verdict.faults)
        return Result(rewards, verdict.causes, verdict.faults, verdict.hints)

    def _unreadable(self, fault: str) -> Result:
        faults = {metric: [fault] for metric in grading.METRICS}
        causes = {metric: ["format"] for metric in faults}
        hints = verify.hints_for(causes, self._household, self._answer)
        return Result(grading.rewards(faults), causes, faults, hints)


def worked_out(problem: Problem) -> tuple[household.Household, reference.Answer]:
    """The problem's household and its exact answer, for this package to read and not to change."""
    return problem._household, problem._answer
