# Include this in .gitlab-ci.yml; docs/ci.md explains it. It needs kernelpace on the runner's PATH.
# To publish, set the CI/CD variables KERNELPACE_SERVER and KERNELPACE_TOKEN. KERNELPACE_PROJECT,
# KERNELPACE_TESTBED and KERNELPACE_BASE are optional.
#
# The job has no rules, so it joins the pipelines that the project has. A rule for merge requests
# would start a pipeline of this job alone, and that one would decide whether they can be merged.
kernelpace:
  tags: [gpu] # Always the same kind of machine, with nothing else on its GPU.
  script:
    - |
      set -- --html=kernelpace.html
      if [ -z "${KERNELPACE_SERVER:-}${KERNELPACE_TOKEN:-}" ]; then
        echo "There is no server, so the verdict is only this job's."
      elif [ -z "${KERNELPACE_TOKEN:-}" ] && [ "${CI_COMMIT_BRANCH:-}" != "$CI_DEFAULT_BRANCH" ]; then
        echo "This pipeline gets no token, so it is measured and not published."
      else
        set -- "$@" "--project=${KERNELPACE_PROJECT:-$CI_PROJECT_NAME}"
      fi
      [ -z "${KERNELPACE_TESTBED:-}" ] || set -- "$@" "--testbed=$KERNELPACE_TESTBED"
      [ -z "${KERNELPACE_BASE:-}" ] || set -- "$@" -- "$KERNELPACE_BASE"
      kernelpace compare "$@"
  artifacts:
    when: always
    expose_as: kernelpace report
    paths: [kernelpace.html]
