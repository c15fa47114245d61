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
    # A fork's pull request gets no secrets, and should not run on your machine unread. A skipped job
    # counts as a success, though; action.yml measures forks too.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted # Always the same kind of machine, with nothing else on its GPU.
    steps:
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
