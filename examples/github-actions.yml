# Scores an agent on each pull request. Save it as .github/workflows/scenarios.yml, and set the repository's variables
# SOUNDSTAGE_DEB_URL and SOUNDSTAGE_DEB_SHA256 to those of a package from scripts/package.
name: Scenarios
on: pull_request
permissions:
  contents: read
jobs:
  scenarios:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          # Or git's config in the workspace would hold this job's token.
          persist-credentials: false
      # The package loads the AppArmor profile without which Ubuntu refuses a sandbox its namespaces.
      - name: Install Soundstage
        env:
          URL: ${{ vars.SOUNDSTAGE_DEB_URL }}
          SHA256: ${{ vars.SOUNDSTAGE_DEB_SHA256 }}
        run: |
          curl --fail --location --output "$RUNNER_TEMP/soundstage.deb" "$URL"
          echo "$SHA256  $RUNNER_TEMP/soundstage.deb" | sha256sum --check
          sudo apt-get install --yes --no-install-recommends "$RUNNER_TEMP/soundstage.deb"
          soundstage doctor
      - name: Run the suite
        env:
          # The agent gets a placeholder.
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: >
          soundstage run scenarios/ --backend native --runs 3 --parallel 2
          --report junit=reports/junit.xml --report html=reports/report.html -- python3 agent.py
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: reports
