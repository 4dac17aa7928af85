import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from rig import program
from rig.servers import kafka_jars

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def chaos(*options):
    assert program("java") and program("redis-server") and kafka_jars()
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("run.py"), "--short", *options],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        timeout=500,
    )
    return done.returncode, done.stdout.strip().rpartition("\n")[2], done.stdout + done.stderr


def test_nothing_is_lost():
    status, last_line, output = chaos()
    assert (status, last_line) == (0, "0 windows lost, 0 alerts doubled, 0 muted, 0 labels lost"), (
        output
    )


def test_the_check_fails_when_workers_acknowledge_early():
    status, last_line, output = chaos("--acknowledge-early")
    assert status == 1 and re.match(r"[1-9]\d* windows lost", last_line), output
