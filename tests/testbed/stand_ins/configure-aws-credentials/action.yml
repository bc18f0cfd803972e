name: Stand-in for configure-aws-credentials
description: Export the test bed's keys instead of assuming a role.
inputs:
  aws-region:
    description: As in the real action.
runs:
  using: composite
  steps:
    - id: main
      shell: bash
      env:
        WITH_AWS_REGION: ${{ inputs.aws-region }}
      run: test-bed-python -I "$GITHUB_ACTION_PATH/main.py"
