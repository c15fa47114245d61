# Add this to .gitlab-ci.yml. It needs kernelpace on the runner's PATH, and two CI/CD variables:
# KERNELPACE_SERVER, and KERNELPACE_TOKEN from `kernelpace token create upload --project NAME`.
# Mask the token, but do not protect it, or merge requests will not get it.
#
# The job has no rules, so it runs in the same pipelines as any job of yours that has none. A rule for
# merge requests would give them a pipeline with only this job, and GitLab would gate on that alone.

benchmarks:
  tags: [gpu] # Always the same kind of machine, with nothing else on its GPU.
  resource_group: benchmarks
  script:
    # Replace this line with your own build and benchmarks.
    - python3 -m pytest benchmarks --benchmark-json results.json
    - kernelpace upload results.json --project "$CI_PROJECT_NAME"
