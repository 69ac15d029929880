"""Write a seed in a folder. A file is replaced or removed only if a seed wrote exactly its bytes.

The folder's record says which those are, with a digest and a path on each line.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

RECORD = ".pf-drift.sha256"
_DRAFT = ".pf-drift-draft"
_PRICE_FILE = re.compile(r"data/prices/[^/\\\0]{1,99}\.csv")
_ADVICE = "Nothing was changed: use another folder."
_PATIENCE = 10  # seconds that a writer waits for its turn

_Record = set[tuple[str, str]]  # paths under the folder, each with a digest that a seed gave it


def write_seed(files: dict[str, str], app: Path) -> None:
    """Write these texts in place of the last seed's, or raise FileExistsError and do nothing."""
    app.mkdir(parents=True, exist_ok=True)
    last_write, since = None, time.monotonic()
    while time.monotonic() - since < _PATIENCE:
        with _taking_a_turn(app) as has_turn:
            if has_turn:
                return _replace_seed(files, app)
        time.sleep(0.05)
        with suppress(OSError):  # the wait starts again for as long as other writers get through
            if (written := (app / RECORD).stat().st_mtime_ns) != last_write:
                last_write, since = written, time.monotonic()
    raise FileExistsError(f"{app} is busy, as another program holds the folder's lock. {_ADVICE}")


@contextmanager
def _taking_a_turn(app: Path) -> Iterator[bool]:
    """Lock the folder itself, which leaves no file, and which a killed writer gives up."""
    has_turn = True
    with ExitStack() as stack:
        try:
            import fcntl

            folder = os.open(app, os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Closing alone would leave the lock with any child that was forked meanwhile.
            stack.callback(fcntl.flock, folder, fcntl.LOCK_UN)
        except (ImportError, OSError) as error:  # Windows and some file systems have no such lock
            has_turn = not isinstance(error, BlockingIOError)
        yield has_turn


def _replace_seed(files: dict[str, str], app: Path) -> None:
    new = {(name, sha256(text.encode()).hexdigest()) for name, text in files.items()}
    known = new | _read_record(app, files)
    names = {name for name, _ in known}
    _refuse_links(app, names)
    for name in sorted(names):
        path = app / name
        if path.exists() and (name, sha256(path.read_bytes()).hexdigest()) not in known:
            why = "would be lost, and no record shows that a seed wrote those bytes"
            raise FileExistsError(f"{path} {why}. {_ADVICE}")

    # Until the end the record lists both seeds, so that any seed can follow a cut-off run.
    _write_record(app, known)
    for name in names - files.keys():
        (app / name).unlink(missing_ok=True)
    for name, text in files.items():
        _write_whole(app / name, text)
    _write_record(app, new)


def _read_record(app: Path, files: dict[str, str]) -> _Record:
    """What seeds wrote here: nothing, if the record is damaged or names what is no input."""
    _refuse_links(app, {RECORD})
    text = (app / RECORD).read_text("utf-8", "replace") if (app / RECORD).exists() else ""
    record = set()
    for line in text.splitlines():
        entry = re.fullmatch(r"([0-9a-f]{64})  (.+)", line)
        if not entry or not (entry[2] in files or _PRICE_FILE.fullmatch(entry[2])):
            return set()
        record.add((entry[2], entry[1]))
    return record


def _refuse_links(app: Path, names: set[str]) -> None:
    """Raise unless only plain folders and files lie on the way to these files and their drafts."""
    paths = {path for name in names for path in (app / name, (app / name).with_name(_DRAFT))}
    folders = {app / folder for name in names for folder in Path(name).parents[:-1]}
    for path in sorted(folders | paths):
        if path.is_symlink():
            raise FileExistsError(f"{path} is a link, and no seed has one. {_ADVICE}")
        if path.exists() and not (path.is_dir() if path in folders else path.is_file()):
            raise FileExistsError(f"{path} is in the way. {_ADVICE}")


def _write_record(app: Path, record: _Record) -> None:
    _write_whole(app / RECORD, "".join(f"{digest}  {name}\n" for name, digest in sorted(record)))


def _write_whole(path: Path, text: str) -> None:
    """Through a rename, so that no file is ever half there."""
    draft = path.with_name(_DRAFT)
    draft.parent.mkdir(parents=True, exist_ok=True)
    draft.write_bytes(text.encode())
    draft.replace(path)
