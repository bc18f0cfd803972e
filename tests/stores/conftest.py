import functools

import botocore.session
import pytest

from tests.stores.places import BucketPlace, FolderPlace
from tests.stores.proxy import faulty_proxy

_shared_loader = functools.cache(botocore.session.create_loader)


@pytest.fixture(autouse=True)
def _parse_s3_model_once(monkeypatch):
    """Each run makes a new session, and parsing the model is most of a short run's time."""
    monkeypatch.setattr(botocore.session, "create_loader", _shared_loader)


@pytest.fixture
def folder(tmp_path, serve_folder):
    root = tmp_path / "a plåce"
    return FolderPlace(root, serve_folder(root))


@pytest.fixture
def bucket(minio):
    return BucketPlace(minio)


@pytest.fixture(params=["folder", pytest.param("bucket", marks=pytest.mark.testbed)])
def place(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def proxy(minio):
    with faulty_proxy(minio.url) as running:
        yield running


@pytest.fixture
def dist(tmp_path):
    return tmp_path / "dist"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
