name: Stand-in for setup-python
description: Provide a Python from conda-forge.
inputs:
  python-version:
    description: As in the real action.
  update-environment:
    description: As in the real action.
    default: 'true'
outputs:
  python-path:
    description: As in the real action.
    value: ${{ steps.main.outputs.python-path }}
runs:
  using: composite
  steps:
    - id: main
      shell: bash
      env:
        WITH_PYTHON_VERSION: ${{ inputs.python-version }}
        WITH_UPDATE_ENVIRONMENT: ${{ inputs.update-environment }}
      run: test-bed-python -I "$GITHUB_ACTION_PATH/main.py"
