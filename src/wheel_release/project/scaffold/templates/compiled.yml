# Each job builds, checks and tests one file. The last job builds nothing: once every other job has
# passed, it publishes their files. A pull request rehearses everything but the upload.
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
  # Between tags, a version from git has a local part, such as +g1a2b3c4. #if history
  IGNORED_CHECKS: ${{ github.ref_type != 'tag' && 'pypi-local-version' || '' }} #if history

permissions: {}

concurrency:
  group: ${{ github.workflow_ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  version:
    name: Check the version
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      version: ${{ steps.version.outputs.version }}
    steps:
      - if: github.ref_type == 'tag'
        uses: __ACTIONS__/validate-tag@__REF__
        with:
          prefix: ${{ env.TAG_PREFIX }}
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: version
        uses: __ACTIONS__/verify-version@__REF__
        with:
          prefix: ${{ env.TAG_PREFIX }}
          package-dir: ${{ env.PACKAGE_DIR }}

  wheel:
    name: Wheel for ${{ matrix.python }} on ${{ matrix.platform }}
    needs: version
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }} # zizmor: ignore[unpinned-images]
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        # The wheel for the last of these serves every later Python too. #if shared-wheel
        python: [__PYTHONS__]
        # To drop a platform, remove it here and under `include`.
        platform: [linux-x64, linux-arm, windows-x64, macos-intel, macos-arm]
        include:
          - platform: linux-x64
            runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64 # to pin it, add @sha256:DIGEST
            repair-to: manylinux_2_28_x86_64
            expect: "*manylinux*_x86_64.whl"
          - platform: linux-arm
            runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
            repair-to: manylinux_2_28_aarch64
            expect: "*manylinux*_aarch64.whl"
          - platform: windows-x64
            runner: windows-2025
            expect: "*-win_amd64.whl"
          - platform: macos-intel
            runner: macos-15-intel
            oldest-macos: "10.13"
            arch-flags: -arch x86_64
            expect: "*-macosx_*_x86_64.whl"
          - platform: macos-arm
            runner: macos-15
            oldest-macos: "11.0"
            arch-flags: -arch arm64
            expect: "*-macosx_*_arm64.whl"
    env:
      MACOSX_DEPLOYMENT_TARGET: ${{ matrix.oldest-macos }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # the build works the version out, and may ask git for it #if history
          submodules: recursive
          persist-credentials: false
      # In a container the checkout belongs to another user, which git refuses by default. #if history
      - if: matrix.container #if history
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE" #if history
      # The manylinux image has every Python but no Rust. The other runners have rustup. #if rust
      - if: matrix.container #if rust
        run: command -v cargo || curl --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --profile minimal #if rust
      - if: matrix.container #if rust
        run: echo "$HOME/.cargo/bin" >> "$GITHUB_PATH" #if rust
      - id: python
        if: ${{ !matrix.container }}
        uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: ${{ matrix.python }}

      - uses: __ACTIONS__/build-dist@__REF__
        env:
          # The runners' Pythons for macOS would otherwise build for both processors.
          ARCHFLAGS: ${{ matrix.arch-flags }}
        with:
          package-dir: ${{ env.PACKAGE_DIR }}
          only: wheel
          python: ${{ steps.python.outputs.python-path || matrix.python }}
          repair: true
          repair-to: ${{ matrix.repair-to }}
      - uses: __ACTIONS__/retag-wheel@__REF__
        with:
          platform-tag: auto
          in-place: true
      - uses: __ACTIONS__/check-dist@__REF__
        with:
          version: ${{ needs.version.outputs.version }}
          expect: ${{ matrix.expect }}
          ignore: ${{ env.IGNORED_CHECKS }} #if history
      - uses: __ACTIONS__/smoke-test@__REF__
        with:
          python: ${{ steps.python.outputs.python-path || matrix.python }}
          test-command: ${{ env.TEST_COMMAND }}
          test-requires: ${{ env.TEST_REQUIRES }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dist-${{ matrix.platform }}-${{ matrix.python }}
          path: dist
          if-no-files-found: error
          retention-days: 7

  sdist:
    name: Source distribution
    needs: version
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 #if history
          submodules: recursive
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: __NEWEST_PYTHON__
      - uses: __ACTIONS__/build-dist@__REF__
        with:
          package-dir: ${{ env.PACKAGE_DIR }}
          only: sdist
      - uses: __ACTIONS__/check-dist@__REF__
        with:
          version: ${{ needs.version.outputs.version }}
          ignore: ${{ env.IGNORED_CHECKS }} #if history
      # This compiles the sdist away from the checkout, so a file that it leaves out is noticed.
      - uses: __ACTIONS__/smoke-test@__REF__
        with:
          test-command: ${{ env.TEST_COMMAND }}
          test-requires: ${{ env.TEST_REQUIRES }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dist-source
          path: dist
          if-no-files-found: error
          retention-days: 7

  # A job of its own, so that no code of the project runs with the right to publish.
  publish:
    name: Publish to PyPI
    if: github.ref_type == 'tag'
    needs: [wheel, sdist]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write # for trusted publishing
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - uses: __ACTIONS__/publish-pypi@__REF__
        with:
          repository-url: ${{ vars.PYPI_REPOSITORY_URL }} # not set: PyPI
          password: ${{ secrets.PYPI_TOKEN }} # not set: trusted publishing
