paths:
  .github/workflows/release.yml:
    # The runner accepts `Dockerfile.NAME`, and looks for the entry point in the image.
    ignore:
      - must be named "Dockerfile"
      - it is specified at "entrypoint" key
