"""Real installers against the static index."""

import sys

import pytest

from tests.publishing.installers import install
from tests.support.dists import make_wheel
from tests.support.downloads import real_wheel


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_two_versions_and_a_variant_install_over_http(place, installer, tmp_path):
    needs = ["Requires-Dist: demo-kernels"]
    place.publish(make_wheel(tmp_path / "a", "demo-kernels", "1.1.0"))
    own_url = place.publish(make_wheel(tmp_path / "a", version="1.1.0+cpu"))["index-url"]
    place.publish(make_wheel(tmp_path / "b", headers=needs))
    too_new = make_wheel(tmp_path / "c", version="2.0", headers=["Requires-Python: >=3.99"])
    place.publish(too_new, "--ignore", "requires-python-excludes-wheel")
    variant = make_wheel(tmp_path / "d", version="1.2.0+cu128")
    where = ("--to", f"{place.address}/cu128", "--public-url", f"{place.url}/cu128")
    variant_url = place.run("publish-index", variant, *where)["index-url"]
    url = f"{place.url}/simple/"

    assert install(installer, url, "demo", tmp_path / "1") == ["demo-1.2.0", "demo_kernels-1.1.0"]
    # With no --public-url, the output is the folder's file:// address or the bucket's own.
    assert install(installer, own_url, "demo==1.1.0", tmp_path / "2") == ["demo-1.1.0+cpu"]
    assert install(installer, variant_url, "demo", tmp_path / "3") == ["demo-1.2.0+cu128"]


@pytest.mark.skipif(sys.platform != "linux", reason="Docker actions run only on Linux")
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_docker_action_gives_an_address_that_holds_outside_it(folder, installer, dist, out):
    make_wheel(dist)

    result = folder.run("publish-index", cwd=dist.parent, env={"WHEEL_RELEASE_IMAGE": "1"})

    assert result["index-url"] == "file:///proc/self/cwd/site/simple/"
    assert install(installer, result["index-url"], "demo", out, cwd=dist.parent) == ["demo-1.2.0"]


def test_files_kept_elsewhere_are_linked_with_no_metadata(place, dist, out, serve_folder):
    make_wheel(dist, version="1.2.0+cu128")

    url = place.publish(dist, "--base-url", serve_folder(dist))["index-url"]

    assert all(name.endswith(("/", "/index.html")) for name in place.names())
    assert b"-metadata" not in place.read("simple/demo/index.html")
    assert install("uv", url, "demo", out) == ["demo-1.2.0+cu128"]


@pytest.mark.real_wheels
def test_the_flashinfer_wheel_installs_back_from_s3(bucket, out):
    url = bucket.publish(real_wheel("flashinfer-cubin==0.4.0"))["index-url"]

    install("uv", url, "flashinfer-cubin", out, "--no-deps")

    assert len(list(out.rglob("*.cubin"))) == 3275


def test_a_version_is_promoted_from_a_test_channel(bucket, pypiserver, dist, out, tmp_path):
    channel, stable = f"{bucket.address}/test", f"{bucket.address}/stable"
    for version in ("1.1.0+cu128", "1.2.0+cu128"):
        bucket.run("publish-index", make_wheel(dist, version=version), "--to", channel)

    bucket.run("collect-dist", "--from", channel, "--include", "demo-1.2.0+*", "--output-dir", out)
    bucket.run("rewrite-wheel", out, "--strip-local", "--in-place")
    url = bucket.run("publish-index", out, "--to", stable, "--version", "1.2.0")["index-url"]
    bucket.run("publish-pypi", out, env=pypiserver.env)

    for installer, index_url in (("pip", url), ("uv", pypiserver.simple_url)):
        verified = bucket.run("verify-index", out, "--index-url", index_url)["verified"]
        assert verified == ["demo-1.2.0-py3-none-any.whl"]
        assert install(installer, index_url, "demo", tmp_path / installer) == ["demo-1.2.0"]
