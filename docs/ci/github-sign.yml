# .github/workflows/shadow-sign.yml
name: shadow-sign
on:
  push:
    branches: [main]
permissions:
  contents: write
jobs:
  shadow-sign:
    runs-on: ubuntu-latest
    steps:
      - name: Install git-shadow
        run: cargo install --locked --git "$URL" git-shadow
        env:
          URL: ${{ vars.GIT_SHADOW_URL }}
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          submodules: recursive
          lfs: true
      - name: Verify and publish
        run: |
          (umask 077 && printenv SHADOW_KEY >"$RUNNER_TEMP/key")
          status=0
          git -c shadow.key="$RUNNER_TEMP/key" shadow verify HEAD --force || status=$?
          git shadow sync
          exit "$status"
        env:
          SHADOW_KEY: ${{ secrets.SHADOW_KEY }}
