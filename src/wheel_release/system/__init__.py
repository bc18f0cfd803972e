"""The machine: files, globs, locks, parallel work and other programs."""
