name: Stand-in for upload-artifact
description: Send files to the test bed.
inputs:
  name:
    description: As in the real action.
    default: 'artifact'
  path:
    description: As in the real action.
  if-no-files-found:
    description: As in the real action.
    default: 'warn'
runs:
  using: composite
  steps:
    - id: main
      shell: bash
      env:
        WITH_NAME: ${{ inputs.name }}
        WITH_PATH: ${{ inputs.path }}
        WITH_IF_NO_FILES_FOUND: ${{ inputs.if-no-files-found }}
      run: test-bed-python -I "$GITHUB_ACTION_PATH/main.py"
