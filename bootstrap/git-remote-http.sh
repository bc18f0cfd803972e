#!/bin/sh
# In the image, this stands in for git's helpers for HTTP and HTTPS. They need some twenty Debian
# packages, which few steps use. Installing git in full replaces this file with the real helper.
set -eu
{
  echo "Installing git's support for HTTP"
  apt-get -qq -o Acquire::Languages=none update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends git >/dev/null
} </dev/null >&2
exec "$0" "$@"
