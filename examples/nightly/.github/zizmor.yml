rules:
  unpinned-uses:
    config:
      policies:
        "org/wheel-release/*": ref-pin
        "*": hash-pin
