"""Like actions/download-artifact: a folder for each artifact, unless named or merged."""

import fnmatch
import io
import json
import os
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path


def fetch(name=""):
    url = f"{os.environ['TEST_BED_URL']}/artifacts/{urllib.parse.quote(name)}"
    return urllib.request.urlopen(url).read()


if os.environ["WITH_NAME"]:
    names = [os.environ["WITH_NAME"]]
else:
    names = fnmatch.filter(json.loads(fetch()), os.environ["WITH_PATTERN"])
merged = len(names) == 1 or os.environ["WITH_MERGE_MULTIPLE"] == "true"
for name in names:
    destination = Path(os.environ["WITH_PATH"], "" if merged else name)
    zipfile.ZipFile(io.BytesIO(fetch(name))).extractall(destination)
