"""Like actions/upload-artifact: paths are kept below their common folder, and modes are lost."""

import glob
import io
import os
import sys
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path


def matches(pattern):
    return [Path(match).absolute() for match in glob.glob(pattern, recursive=True)]  # noqa: PTH207


def files_in(path):
    return {path} if path.is_file() else {file for file in path.rglob("*") if file.is_file()}


files, folders = set(), []
for pattern in filter(None, map(str.strip, os.environ["WITH_PATH"].splitlines())):
    for path in matches(pattern.removeprefix("!")):
        if pattern.startswith("!"):
            files -= files_in(path)
        else:
            files |= files_in(path)
            folders.append(path if path.is_dir() else path.parent)
if not files:
    sys.stderr.write("No files were found for the artifact.\n")
    sys.exit(os.environ["WITH_IF_NO_FILES_FOUND"] == "error")

content = io.BytesIO()
with zipfile.ZipFile(content, "w") as archive:
    for file in files:
        archive.writestr(str(file.relative_to(os.path.commonpath(folders))), file.read_bytes())
url = f"{os.environ['TEST_BED_URL']}/artifacts/{urllib.parse.quote(os.environ['WITH_NAME'])}"
urllib.request.urlopen(urllib.request.Request(url, content.getvalue(), method="PUT"))
