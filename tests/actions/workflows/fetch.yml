on: push
jobs:
  tag:
    runs-on: ubuntu-24.04
    steps:
      - name: Hide every Python behind one that fails
        run: |
          mkdir hidden
          for name in python python3 python3.{11..14}; do ln -s /bin/false "hidden/$name"; done
          echo "$PWD/hidden" >> "$GITHUB_PATH"
      - id: tag
        uses: org/wheel-release/actions/validate-tag@v1
      - name: The fetched Python is not on the job's PATH
        run: test "$(command -v python)" = "$PWD/hidden/python"
