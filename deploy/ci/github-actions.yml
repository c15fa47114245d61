# Copy this to .github/workflows/benchmarks.yml; Gitea and Forgejo take it without merge_group.
# It needs kernelpace on the runner's PATH, the variable KERNELPACE_SERVER, and the secret
# KERNELPACE_TOKEN from `kernelpace token create upload --project NAME`.
name: Benchmarks

on:
  push:
    branches: [main] # These results are the base of pull requests.
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  benchmarks:
    runs-on: self-hosted # Always the same kind of machine, with nothing else on its GPU.
    steps:
      # This fails where there is no secret, since a job that is skipped would count as a success.
      - name: Check for the token
        run: |
          [ "$HAS_TOKEN" = true ] && exit
          echo "::error::There is no KERNELPACE_TOKEN, so nothing was measured. For Dependabot, add it as a Dependabot secret too. For a fork, push the change to a branch, or use kernelpace's action.yml."
          exit 1
        env:
          HAS_TOKEN: ${{ secrets.KERNELPACE_TOKEN != '' }}
      - uses: actions/checkout@v4
      - name: Measure # Replace this with your own build and benchmarks.
        run: |
          cmake -B build -DCMAKE_BUILD_TYPE=Release
          cmake --build build --parallel "$(nproc)"
          mkdir results
          for program in build/bin/bench_*; do
            "$program" --jsonbin "results/$(basename "$program").json"
          done
      - name: Judge
        run: kernelpace upload results/*.json --project "$PROJECT"
        env:
          PROJECT: ${{ github.event.repository.name }}
          KERNELPACE_SERVER: ${{ vars.KERNELPACE_SERVER }}
          KERNELPACE_TOKEN: ${{ secrets.KERNELPACE_TOKEN }}
