# The runner builds this in every job that uses a Docker action, and each instruction adds to the
# wait. No BuildKit syntax: self-hosted runners may have the classic builder.
FROM python:3.12-slim

COPY . /opt/wheel-release/checkout
RUN cd /opt/wheel-release/checkout && python -m bootstrap.image lean

# No shell, which would drop INPUT_DRY-RUN and its like. The loader reads LD_* before Python starts.
ENTRYPOINT ["/usr/bin/env", "-u", "LD_LIBRARY_PATH", "-u", "LD_PRELOAD", \
            "/opt/wheel-release/bin/python", "-I", "-m", "bootstrap.container"]
