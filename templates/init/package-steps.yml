      - uses: actions/setup-node@v4
        with:
          node-version: lts/*
      - name: Install the project
        run: INSTALL_PACKAGES
