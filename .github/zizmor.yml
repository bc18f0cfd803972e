rules:
  # GitHub Enterprise Server, actionlint and act know `uses: ./path` but not `uses: $/path`.
  self-repository:
    disable: true
