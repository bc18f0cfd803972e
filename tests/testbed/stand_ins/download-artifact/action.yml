name: Stand-in for download-artifact
description: Fetch files from the test bed.
inputs:
  name:
    description: As in the real action.
  pattern:
    description: As in the real action.
    default: '*'
  path:
    description: As in the real action.
    default: '.'
  merge-multiple:
    description: As in the real action.
    default: 'false'
runs:
  using: composite
  steps:
    - id: main
      shell: bash
      env:
        WITH_NAME: ${{ inputs.name }}
        WITH_PATTERN: ${{ inputs.pattern }}
        WITH_PATH: ${{ inputs.path }}
        WITH_MERGE_MULTIPLE: ${{ inputs.merge-multiple }}
      run: test-bed-python -I "$GITHUB_ACTION_PATH/main.py"
