name: release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+*']

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Each is built where it can run. Linux builds in Debian 12, so as not to need the
        # runner's newer glibc.
        include:
          - { platform: linux-x64, runner: ubuntu-24.04, container: 'rust:1-bookworm' }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: 'rust:1-bookworm' }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          # Linked statically, it needs no Visual C++ runtime.
          - { platform: win32-x64, runner: windows-2025, suffix: .exe, flags: -C target-feature=+crt-static }
    name: build ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container || '' }}
    timeout-minutes: 90
    env:
      PLATFORM: ${{ matrix.platform }}
      RUSTFLAGS: ${{ matrix.flags }}
      TENURE_BINARY: target/release/tenure${{ matrix.suffix }}
    steps:
      # Templates and scripts are compiled in, and must keep their line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - name: Check the tag
        run: |
          if ! grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml; then
            echo "::error::$GITHUB_REF_NAME is not the version in Cargo.toml"
            exit 1
          fi
      - name: Build
        run: |
          toolchain=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$toolchain" --profile minimal --no-self-update
          cargo "+$toolchain" build --release --locked
      - name: Smoke-test
        run: |
          test "$("$TENURE_BINARY" --version)" = "tenure ${GITHUB_REF_NAME#v}"
          "$TENURE_BINARY" locators tests | grep getByRole
          node --test npm/launcher.test.mjs
      - name: Gather the archive's files
        run: |
          folder="staged/tenure-${GITHUB_REF_NAME#v}-$PLATFORM"
          mkdir -p "$folder/completions"
          cp "$TENURE_BINARY" README.md LICENSE "$folder"
          "$TENURE_BINARY" completions bash > "$folder/completions/tenure.bash"
          "$TENURE_BINARY" completions zsh > "$folder/completions/_tenure"
          "$TENURE_BINARY" completions fish > "$folder/completions/tenure.fish"
          "$TENURE_BINARY" completions powershell > "$folder/completions/tenure.ps1"
      - uses: actions/upload-artifact@v6
        with:
          name: built-${{ matrix.platform }}
          path: staged
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    outputs:
      launcher: ${{ steps.packed.outputs.launcher }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@v7
        with:
          pattern: built-*
          merge-multiple: true
          path: staged
      - name: Make the archives, the npm packages and their checksums
        id: packed
        run: |
          mkdir dist
          binaries=()
          for folder in staged/*; do
            name=${folder#staged/}
            platform=${name#"tenure-${GITHUB_REF_NAME#v}-"}
            if [[ $platform == win32-* ]]; then
              binaries+=("$platform=$folder/tenure.exe")
              (cd staged && zip -qr "../dist/$name.zip" "$name")
            else
              binaries+=("$platform=$folder/tenure")
              # Artifacts lose their modes.
              chmod +x "$folder/tenure"
              tar -czf "dist/$name.tar.gz" -C staged --owner=0 --group=0 "$name"
            fi
          done
          launcher=$(node scripts/pack-npm.mjs --out dist --for-registry \
            --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "${binaries[@]}")
          echo "launcher=$(basename "$launcher")" >> "$GITHUB_OUTPUT"
          (cd dist && sha256sum -- * > ../SHA256SUMS && mv ../SHA256SUMS .)
      - name: Install the npm package and run it
        run: |
          cd "$(mktemp -d)"
          npm install --offline --no-audit "$GITHUB_WORKSPACE/dist/$LAUNCHER" "$GITHUB_WORKSPACE"/dist/*-linux-x64-*.tgz
          test "$(npx --no-install tenure --version)" = "tenure ${GITHUB_REF_NAME#v}"
        env:
          LAUNCHER: ${{ steps.packed.outputs.launcher }}
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist
          if-no-files-found: error

  github:
    needs: pack
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist
      - name: Create the release
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$IS_PRERELEASE"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}

  # Last, because a published version can never be replaced.
  npm:
    needs: [pack, github]
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
    steps:
      # Its npm is new enough for trusted publishing.
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist
      # The token is for the first release: only a package that exists can trust a workflow.
      # Without its ./ npm would take the tarball's path for a repository.
      # The launcher comes last, so that it never names a package that someone else owns.
      - name: Publish
        run: |
          if [ -n "$NPM_TOKEN" ]; then
            registry=$(npm config get registry)
            echo "${registry#https:}:_authToken=\${NPM_TOKEN}" >> ~/.npmrc
          fi
          mv "dist/$LAUNCHER" .
          for tarball in dist/*.tgz "$LAUNCHER"; do
            npm publish "./$tarball" --access public --tag "$CHANNEL" --provenance="$IS_PUBLIC"
          done
        env:
          LAUNCHER: ${{ needs.pack.outputs.launcher }}
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
          CHANNEL: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
          IS_PUBLIC: ${{ github.event.repository.visibility == 'public' }}
