# The image that a release publishes, which has nothing left to install when it runs.
FROM python:3.12-slim

ENTRYPOINT ["/opt/wheel-release/start"]
COPY . /opt/wheel-release/checkout
RUN cd /opt/wheel-release/checkout && python -m bootstrap.image complete
