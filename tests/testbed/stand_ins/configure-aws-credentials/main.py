"""Like aws-actions/configure-aws-credentials: only later steps of this job get the keys."""

import json
import os
from pathlib import Path

settings = {"AWS_REGION": os.environ["WITH_AWS_REGION"], **json.loads(os.environ["TEST_BED_AWS"])}
with Path(os.environ["GITHUB_ENV"]).open("a") as exports:
    exports.writelines(f"{name}={value}\n" for name, value in settings.items())
