import httpx
import pytest

from judder.console.server import Listening, serving
from judder.registry import Registry
from support import QUICK, WebPlant


@pytest.fixture
def console():
    with serving(Registry(), Listening(port=0), QUICK) as running:
        yield running


@pytest.fixture
def web(console):
    with httpx.Client(base_url=console.url, trust_env=False) as client:
        yield WebPlant(client)
