# Save as .github/workflows/soak.yml in a project that has a soak.yaml. Set the
# repository variable SOAKCTL_REPOSITORY to the git URL that soakctl is cloned from.
name: soak

on:
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  soak:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    services:
      # The server that soak.yaml names as its broker.
      redis:
        image: redis:7
        ports: ["6379:6379"]
        options: --health-cmd "redis-cli ping" --health-interval 2s
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false

      - name: Install soakctl
        env:
          REPOSITORY: ${{ vars.SOAKCTL_REPOSITORY }}
        run: |
          git clone --depth 1 "${REPOSITORY:?set the variable SOAKCTL_REPOSITORY}" "$RUNNER_TEMP/soakctl"
          go -C "$RUNNER_TEMP/soakctl" install ./cmd/...

      # soakctl adds its verdict to the job's summary by itself.
      - name: Soak
        run: soakctl run --fast --state soak-state --report-dir soak-reports --junit soak-reports/junit.xml

      # The loads' own output stays out: it holds whatever they print, secrets too.
      - name: Keep the reports and the log
        if: always()
        uses: actions/upload-artifact@v5
        with:
          name: soak
          path: |
            soak-reports/
            soak-state/*.events.jsonl
