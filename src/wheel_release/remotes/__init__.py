"""Where files go: package indexes, GitHub Releases, S3 and folders."""
