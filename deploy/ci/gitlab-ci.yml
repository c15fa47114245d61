# Add this to .gitlab-ci.yml. It needs kernelpace on the runner's PATH, and two CI/CD variables:
# KERNELPACE_SERVER, and KERNELPACE_TOKEN from `kernelpace token create upload --project NAME`.
# Mask the token, but do not protect it, or merge requests will not get it.

# Without this, a merge request's pipeline would have only the benchmarks, and none of the project's
# tests. Leave it out if the project has merge request pipelines already.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_OPEN_MERGE_REQUESTS && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
      when: never
    - when: always

benchmarks:
  tags: [gpu] # Always the same kind of machine, with nothing else on its GPU.
  resource_group: benchmarks
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH # These results are the base of merge requests.
  script:
    # Replace this line with your own build and benchmarks.
    - python3 -m pytest benchmarks --benchmark-json results.json
    - kernelpace upload results.json --project "$CI_PROJECT_NAME"
