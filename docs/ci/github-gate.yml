# .github/workflows/shadow-gate.yml
name: shadow-gate
on: pull_request_target
permissions:
  contents: read
jobs:
  shadow-gate:
    runs-on: ubuntu-latest
    steps:
      - name: Install git-shadow
        run: cargo install --locked --git "$URL" git-shadow
        env:
          URL: ${{ vars.GIT_SHADOW_URL }}
      # This checks out your own branch. The request's commits are only fetched.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - name: Judge the request
        run: |
          git fetch origin "$HEAD_SHA"
          git shadow sync --fetch-only
          git shadow status "$HEAD_SHA" --base "refs/remotes/origin/$DEFAULT_BRANCH"
        env:
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
