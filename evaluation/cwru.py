"""Downloads the public bearing recordings of Case Western Reserve University."""

import csv
import hashlib
import shutil
from collections.abc import Callable, Mapping
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from ..signals import JudderError
from ..signals.recordings.recording import Recording

URL = "https://engineering.case.edu/sites/default/files"
# Each condition's first file. The next three are the same at 1, 2 and 3 horsepower.
FIRST_FILES = {
    "normal": 97,
    "inner_007": 105,
    "ball_007": 118,
    "outer_007": 130,
    "inner_014": 169,
    "ball_014": 185,
    "outer_014": 197,
    "inner_021": 209,
    "ball_021": 222,
    "outer_021": 234,
}
NOMINAL_RPM = (1797, 1772, 1750, 1730)
KNOWN_SUMS = {"105.mat": "f80b0ea04fd06b372a0eaec7c056543ea37e4bb4727a5b173d2a5bacd2aa9cab"}
MAX_BYTES = 64 * 2**20


def download(
    folder: Path,
    url: str,
    progress: Callable[[float, float], None],
    known_sums: Mapping[str, str] = KNOWN_SUMS,
) -> Path:
    """Returns the manifest. Files already there are checked against SHA256SUMS, and kept."""
    if not url.startswith(("https://", "http://")):
        raise JudderError("the URL must begin with https:// or http://")
    folder.mkdir(parents=True, exist_ok=True)
    checksums = folder / "SHA256SUMS"
    lines = checksums.read_text().splitlines() if checksums.exists() else []
    sums = {name: digest for digest, _, name in (line.partition("  ") for line in lines)} | dict(
        known_sums
    )
    rows = [["file", "motor", "label", "sample_rate", "rpm", "load", "channel", "unit"]]
    for label, first in FIRST_FILES.items():
        for load, rpm in enumerate(NOMINAL_RPM):
            path, channel = folder / f"{first + load}.mat", f"X{first + load:03}_DE_time"
            if not (path.exists() and _sum(path) == sums.get(path.name)):
                sums[path.name] = _fetch(
                    f"{url.rstrip('/')}/{path.name}", path, channel, sums.get(path.name)
                )
                checksums.write_text(
                    "".join(f"{digest}  {name}\n" for name, digest in sums.items())
                )
            rate = 48_000 if label == "normal" else 12_000
            rows.append([path.name, "cwru", label, str(rate), str(rpm), str(load), channel, "g"])
            progress(len(rows) - 1, len(FIRST_FILES) * len(NOMINAL_RPM))
    with (folder / "manifest.csv").open("w", newline="") as manifest:
        csv.writer(manifest).writerows(rows)
    return folder / "manifest.csv"


def _fetch(url: str, path: Path, channel: str, expected: str | None) -> str:
    draft = path.with_suffix(".part.mat")
    try:
        with urlopen(url, timeout=60) as response:
            draft.write_bytes(response.read(MAX_BYTES))
        digest = _sum(draft)
        if expected not in (None, digest):
            raise JudderError(f"its checksum is {digest}, not {expected}")
        Recording(draft).choose([channel])
        shutil.move(draft, path)
    except (OSError, HTTPException, JudderError) as error:
        raise JudderError(f"cannot download {url}: {error}. Run this again to carry on") from None
    finally:
        draft.unlink(missing_ok=True)
    return digest


def _sum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
