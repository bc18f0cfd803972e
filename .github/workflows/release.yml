name: Release

on:
  push:
    # Not v1: that tag moves, so it must never get a release, which may be immutable.
    tags: ["v*.*.*"]

permissions: {}

concurrency:
  group: release

jobs:
  tests:
    permissions:
      contents: read
    uses: ./.github/workflows/tests.yml

  build:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      version: ${{ steps.tag.outputs.version }}
      is-prerelease: ${{ steps.tag.outputs.is-prerelease }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: tag
        uses: ./validate-tag
      - uses: ./verify-version
      - uses: ./build-dist
      - uses: ./check-dist
        with:
          version: ${{ steps.tag.outputs.version }}
      - uses: ./smoke-test
        with:
          test-command: wheel-release --version
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dist
          path: dist
          if-no-files-found: error
          retention-days: 7

  publish:
    needs: [tests, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write # to make the release
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
          path: dist
      - uses: ./actions/publish-github

  image:
    needs: [build, publish]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write # to push the image
    env:
      VERSION: ${{ needs.build.outputs.version }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: docker/login-action@4907a6ddec9925e35a0a9e82d7399ccc52663121 # v4.1.0
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Push the image under its version
        run: |
          docker build --tag "ghcr.io/${GITHUB_REPOSITORY,,}:$VERSION" .
          docker push "ghcr.io/${GITHUB_REPOSITORY,,}:$VERSION"
      - name: Push it under its major version
        if: needs.build.outputs.is-prerelease == 'false'
        run: |
          docker tag "ghcr.io/${GITHUB_REPOSITORY,,}:"{"$VERSION","v${VERSION%%.*}"}
          docker push "ghcr.io/${GITHUB_REPOSITORY,,}:v${VERSION%%.*}"

  major-tag:
    needs: [build, image]
    if: needs.build.outputs.is-prerelease == 'false'
    runs-on: ubuntu-24.04
    permissions:
      contents: write # to move the tag
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: true
      - name: Move the major tag to this release
        env:
          VERSION: ${{ needs.build.outputs.version }}
        run: git push --force origin "HEAD:refs/tags/v${VERSION%%.*}"
