on: push
jobs:
  release:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - id: tag
        uses: org/wheel-release/validate-tag@v1
      - id: build
        uses: org/wheel-release/build-dist@v1
      - uses: org/wheel-release/publish-pypi@v1
        with:
          files: ${{ steps.build.outputs.files }}
          repository-url: ${{ vars.INDEX }}
          password: ${{ secrets.PASSWORD }}
      - uses: org/wheel-release/validate-tag@v1
        continue-on-error: true
        with:
          tag: v1.2.3banana
