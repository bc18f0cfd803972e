# The runner builds this in every job that uses a Docker action. Each instruction adds seconds to
# the wait, so the actions name the entry point themselves.
# No BuildKit syntax: self-hosted runners may have the classic builder.
FROM python:3.12-slim

COPY . /opt/wheel-release/checkout
RUN cd /opt/wheel-release/checkout && python -m bootstrap.image lean
