# .github/workflows/shadow-matrix.yml
name: shadow-matrix
on:
  push:
    branches: [main]
permissions:
  contents: write
jobs:
  shadow-matrix:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        check: [lint, test]
    steps:
      - name: Install git-shadow
        run: cargo install --locked --git "$URL" git-shadow
        env:
          URL: ${{ vars.GIT_SHADOW_URL }}
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - name: Verify one check, and publish
        run: |
          (umask 077 && printenv SHADOW_KEY >"$RUNNER_TEMP/key")
          status=0
          git -c shadow.key="$RUNNER_TEMP/key" shadow verify HEAD --force --check "$CHECK" || status=$?
          git shadow sync
          exit "$status"
        env:
          CHECK: ${{ matrix.check }}
          SHADOW_KEY: ${{ secrets.SHADOW_KEY }}
