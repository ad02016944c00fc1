name: Test, verify and publish

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

# One run at a time for each branch, so that an older site never replaces a newer one.
concurrency:
  group: pages-${{ github.ref }}

jobs:
  build:
    runs-on: ubuntu-latest
    # The Python that made the record, and the Debian whose packages .ci/run names.
    container: python:3.15-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Run every test, then every chapter afresh against the record
        run: bash .ci/run
      - name: Build the site and the PDF
        run: make pdf
      - uses: actions/upload-pages-artifact@v4
        with:
          path: _build/html
      - uses: actions/upload-artifact@v4
        with:
          name: notebooks
          path: |
            _build/html/**/*.ipynb
            _build/html/*.whl

  publish:
    if: github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4

  # Colab opens only what is in a repository. Earlier wheels stay, for notebooks already saved.
  notebooks:
    if: github.ref == 'refs/heads/main'
    needs: publish
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: git switch notebooks || git switch --orphan notebooks
      - uses: actions/download-artifact@v5
        with:
          name: notebooks
      - run: |
          git add --all
          git diff --cached --quiet && exit
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit --message "Notebooks of $GITHUB_SHA"
          git push origin notebooks
