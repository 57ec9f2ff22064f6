      - uses: actions/cache@v4
        id: installed
        with:
          path: ~/.cargo/bin/tenure
          key: tenure-${{ runner.os }}-${{ hashFiles('.github/workflows/tenure*.yml') }}
      - name: Install tenure
        if: steps.installed.outputs.cache-hit != 'true'
        run: cargo install --locked --git "${TENURE_GIT_URL:?set this repository variable to the URL of tenure}" tenure
        env:
          TENURE_GIT_URL: ${{ vars.TENURE_GIT_URL }}
