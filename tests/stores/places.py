"""A folder and a bucket that tests read and write directly, and run stages against."""

import hashlib
import json
import os

from tests.publishing.jobs import Job
from tests.support.cli import run
from tests.support.dists import as_bytes, make_wheel


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def names_in(folder):
    return sorted(path.name for path in folder.glob("*"))


def rebuilt(folder, **options):
    """The same name as `make_wheel` gives, with other bytes."""
    return make_wheel(folder, files={"demo/__init__.py": f"BUILT_IN = {folder.name!r}"}, **options)


class Place:
    def run(self, *arguments, env=None, **options):
        return run(*arguments, env=self.env | (env or {}), **options)

    def stage(self, *arguments, **options):
        return self.run("stage-dist", *arguments, "--to", self.address, **options)

    def collect(self, out, *arguments, **options):
        where = ("--from", self.address, "--output-dir", out)
        return self.run("collect-dist", *where, *arguments, **options)

    def publish(self, *arguments, **options):
        return self.run("publish-index", *arguments, "--to", self.address, **options)

    def job(self, *arguments, env=None):
        return Job(*arguments, env=self.env | (env or {}))

    def snapshot(self):
        return {name: self.read(name) for name in self.names()}


class FolderPlace(Place):
    def __init__(self, root, url):
        self.root, self.address, self.url, self.env = root, str(root), url, {}

    def names(self):
        files = filter(os.path.isfile, self.root.rglob("*"))
        return sorted(path.relative_to(self.root).as_posix() for path in files)

    def read(self, name):
        return (self.root / name).read_bytes()

    def write(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(as_bytes(content))

    def delete(self, name):
        (self.root / name).unlink()

    def damage(self, name):
        self.write(name, self.read(name)[:-1] + b"!")


class BucketPlace(Place):
    """The prefix `abc` of a new bucket that anyone may read."""

    def __init__(self, minio):
        self.minio, self.client, self.bucket = minio, minio.client, minio.new_bucket()
        self.address, self.env = f"s3://{self.bucket}/abc", minio.env
        self.url = f"{minio.url}/{self.bucket}/abc"
        readable = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
        statement = readable | {"Resource": f"arn:aws:s3:::{self.bucket}/*"}
        policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
        self.client.put_bucket_policy(Bucket=self.bucket, Policy=policy)

    def at(self, name):
        return {"Bucket": self.bucket, "Key": f"abc/{name}"}

    def names(self):
        return [key.removeprefix("abc/") for key in self.minio.keys(self.bucket)]

    def read(self, name):
        return self.client.get_object(**self.at(name))["Body"].read()

    def write(self, name, content, **options):
        self.client.put_object(**self.at(name), Body=as_bytes(content), **options)

    def delete(self, name):
        self.client.delete_object(**self.at(name))

    def damage(self, name):
        labels = self.client.head_object(**self.at(name))["Metadata"]
        self.write(name, self.read(name)[:-1] + b"!", Metadata=labels)
