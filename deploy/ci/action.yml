# docs/ci.md has a workflow that uses this action. It needs kernelpace on the runner's PATH.
name: kernelpace compare
description: Measures a change against its base, paired, and fails if it is slower.

inputs:
  server:
    description: The server to publish to. With none, the verdict is only this job's.
  project:
    description: The project on that server.
    default: ${{ github.event.repository.name }}
  token:
    description: An upload token, from a secret.
  testbed:
    description: What results are filed under. Each job of a matrix needs its own.
  base:
    description: The branch or commit to compare with. By default the event decides.
  filter:
    description: Measures only the benchmarks that fit this pattern.
  all:
    description: With true, it also measures what the change cannot reach.
    default: "false"
  html:
    description: A file to write the report to, as a page.
  path:
    description: The folder of the checkout.
    default: "."

runs:
  using: composite
  steps:
    - name: Compare
      shell: bash
      env:
        COMPARE_SERVER: ${{ inputs.server }}
        COMPARE_PROJECT: ${{ inputs.project }}
        KERNELPACE_TOKEN: ${{ inputs.token }}
        COMPARE_TESTBED: ${{ inputs.testbed }}
        COMPARE_BASE: ${{ inputs.base }}
        COMPARE_FILTER: ${{ inputs.filter }}
        COMPARE_ALL: ${{ inputs.all }}
        COMPARE_HTML: ${{ inputs.html }}
        COMPARE_CHECKOUT: ${{ inputs.path }}
        COMPARE_GETS_NO_SECRETS: >-
          ${{ github.actor == 'dependabot[bot]' || github.event.pull_request.user.login == 'dependabot[bot]'
          || (github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository) }}
      run: |
        if ! command -v kernelpace >/dev/null; then
          echo "::error::kernelpace is not on the PATH; install it on the runner or in its image."
          exit 3
        fi
        flags=("--repo=$COMPARE_CHECKOUT")
        if [ -n "$COMPARE_SERVER" ] && [ -z "$KERNELPACE_TOKEN" ] && [ "$COMPARE_GETS_NO_SECRETS" = true ]; then
          echo "::notice::This run gets no secrets, so it is measured and not published."
        elif [ -n "$COMPARE_SERVER" ]; then
          flags+=("--server=$COMPARE_SERVER" "--project=$COMPARE_PROJECT")
        elif [ -n "$KERNELPACE_TOKEN" ]; then
          echo "::error::There is a token, but no server to publish to."
          exit 2
        fi
        case $COMPARE_ALL in
          true) flags+=(--all) ;;
          false) ;;
          *) echo "::error::The input all must be true or false."; exit 2 ;;
        esac
        [ -z "$COMPARE_TESTBED" ] || flags+=("--testbed=$COMPARE_TESTBED")
        [ -z "$COMPARE_FILTER" ] || flags+=("--filter=$COMPARE_FILTER")
        [ -z "$COMPARE_HTML" ] || flags+=("--html=$COMPARE_HTML")
        [ -z "$COMPARE_BASE" ] || flags+=(-- "$COMPARE_BASE")
        # No shell stays behind with the token.
        exec kernelpace compare "${flags[@]}"
