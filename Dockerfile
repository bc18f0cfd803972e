# The runner builds this for each Docker action that a job uses. They share every layer, so only
# the first is slow. No BuildKit syntax: self-hosted runners may have the classic builder.
FROM python:3.12-slim

# The action runs as root, in a checkout that the runner's user owns.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends git \
 && rm -rf /var/lib/apt/lists/* \
 && git config --system safe.directory '*'

# The tool has an environment of its own, which leaves `python` bare for the project's build.
COPY bootstrap/requirements.txt /opt/wheel-release/
RUN python -m venv --without-pip /opt/wheel-release \
 && python -m pip --python /opt/wheel-release install --quiet --disable-pip-version-check \
      --no-cache-dir --no-deps --only-binary :all: \
      --require-hashes --requirement /opt/wheel-release/requirements.txt

COPY bootstrap/container.py /opt/wheel-release/
COPY src/wheel_release /opt/wheel-release/lib/python3.12/site-packages/wheel_release
RUN python -m compileall -q /opt/wheel-release/lib/python3.12/site-packages/wheel_release

# No shell, which would drop INPUT_DRY-RUN and its like. The loader reads LD_* before Python starts.
ENTRYPOINT ["/usr/bin/env", "-u", "LD_LIBRARY_PATH", "-u", "LD_PRELOAD", \
            "/opt/wheel-release/bin/python", "-I", "/opt/wheel-release/container.py"]
