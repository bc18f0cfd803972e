"""Sound, popular compiled wheels must pass. With -s, every warning is printed."""

import sys

import pytest

from tests.support import binaries
from tests.support.cli import run
from tests.support.downloads import real_wheel

POPULAR = """
    aiohttp==3.11.11 black==24.10.0 cffi==1.17.1 cryptography==44.0.0 gevent==24.11.1
    greenlet==3.1.1 grpcio==1.69.0 h5py==3.12.1 lxml==5.3.0 markupsafe==3.0.2 matplotlib==3.10.0
    msgpack==1.1.0 numba==0.61.0 numpy==2.2.6 orjson==3.10.15 pandas==2.2.3 pillow==11.1.0
    protobuf==5.29.3 psutil==6.1.1 psycopg2-binary==2.9.10 pyarrow==19.0.0 pycryptodome==3.21.0
    pydantic-core==2.27.2 pyyaml==6.0.2 pyzmq==26.2.0 regex==2024.11.6 scipy==1.15.3
    sqlalchemy==2.0.37 tokenizers==0.21.0 uvloop==0.21.0
"""


@pytest.mark.slow
@pytest.mark.real_wheels
@binaries.needs_linux
@pytest.mark.parametrize("requirement", POPULAR.split())
def test_a_popular_wheel_has_no_error(requirement):
    python = "{}.{}".format(*sys.version_info)
    wheel = real_wheel(requirement, python, "manylinux_2_28_x86_64")
    result = run("smoke-test", wheel, "--python", sys.executable)
    sys.stdout.write(result.stderr)
    assert len(result["tested"]) == 1
    assert result.ids("error") == []
