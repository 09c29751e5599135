.git-shadow:
  image: rust:latest
  variables:
    GIT_DEPTH: 0
  before_script:
    - cargo install --locked --git "$GIT_SHADOW_URL" git-shadow

shadow-gate:
  extends: .git-shadow
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - git fetch origin "+refs/heads/$CI_DEFAULT_BRANCH:refs/remotes/origin/$CI_DEFAULT_BRANCH"
    - git shadow sync --fetch-only
    # In a merged-results pipeline, CI_COMMIT_SHA is GitLab's own merge commit.
    - git shadow status "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}" --base "refs/remotes/origin/$CI_DEFAULT_BRANCH"

# SHADOW_KEY is a protected variable of the type File. SHADOW_PUSH_URL is a protected, masked one: this project's URL
# with an access token that may write to the repository.
shadow-sign:
  extends: .git-shadow
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - status=0
    - git -c shadow.key="$SHADOW_KEY" shadow verify HEAD --force --base HEAD || status=$?
    - git shadow sync "$SHADOW_PUSH_URL"
    - exit "$status"
