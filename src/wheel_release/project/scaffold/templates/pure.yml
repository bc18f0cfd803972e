# Releases a tag when it is pushed. A pull request rehearses everything but the upload.
# Written by `wheel-release init`, and yours to edit.
name: Release

on:
  push:
    tags: [__TAG_PATTERN__]
  pull_request:

env:
  PACKAGE_DIR: __PACKAGE_DIR__ # the folder with pyproject.toml or setup.py
  TAG_PREFIX: __TAG_PREFIX__ # what comes before the version in a tag, as in `tags` above
  TEST_COMMAND: "" # such as pytest {project}/tests; with none, the package is only imported
  TEST_REQUIRES: "" # what that command needs, one a line, such as pytest

permissions: {}

concurrency:
  group: ${{ github.workflow_ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  build:
    name: Build and test
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - if: github.ref_type == 'tag'
        uses: __ACTIONS__/validate-tag@__REF__
        with:
          prefix: ${{ env.TAG_PREFIX }}
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # the build works the version out, and may ask git for it #if history
          submodules: recursive
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: __NEWEST_PYTHON__
      - id: version
        uses: __ACTIONS__/verify-version@__REF__
        with:
          prefix: ${{ env.TAG_PREFIX }}
          package-dir: ${{ env.PACKAGE_DIR }}
      - uses: __ACTIONS__/build-dist@__REF__
        with:
          package-dir: ${{ env.PACKAGE_DIR }}
      - uses: __ACTIONS__/check-dist@__REF__
        with:
          version: ${{ steps.version.outputs.version }}
          # Between tags, a version from git has a local part, such as +g1a2b3c4. #if history
          ignore: ${{ github.ref_type != 'tag' && 'pypi-local-version' || '' }} #if history
      - uses: __ACTIONS__/smoke-test@__REF__
        with:
          test-command: ${{ env.TEST_COMMAND }}
          test-requires: ${{ env.TEST_REQUIRES }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dist
          path: dist
          if-no-files-found: error
          retention-days: 7

  # A job of its own, so that no code of the project runs with the right to publish.
  publish:
    name: Publish to PyPI
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write # for trusted publishing
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
          path: dist
      - uses: __ACTIONS__/publish-pypi@__REF__
        with:
          repository-url: ${{ vars.PYPI_REPOSITORY_URL }} # not set: PyPI
          password: ${{ secrets.PYPI_TOKEN }} # not set: trusted publishing
