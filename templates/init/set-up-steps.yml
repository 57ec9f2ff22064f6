      - uses: actions/setup-node@v4
        with:
          node-version: lts/*
      - uses: actions/cache@v4
        id: installed
        with:
          path: ~/.cargo/bin/tenure
          key: tenure-${{ runner.os }}-${{ hashFiles('.github/workflows/tenure*.yml') }}
      - name: Install tenure
        if: steps.installed.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$TENURE_GIT_URL" tenure
        env:
          TENURE_GIT_URL: ${{ vars.TENURE_GIT_URL }}
      - name: Install the project
        run: INSTALL_PACKAGES && npx --no-install playwright install --with-deps
      # If the Playwright config has no webServer, start the app here.
