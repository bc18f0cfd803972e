rules:
  # GitHub Enterprise Server, actionlint and act know `uses: ./path` but not `uses: $/path`.
  self-repository:
    disable: true
  # The examples use our own actions by their major tag, as users do.
  unpinned-uses:
    config:
      policies:
        "org/wheel-release/*": ref-pin
        "*": hash-pin
