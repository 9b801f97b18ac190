# Builds one abi3 wheel for each platform, checks it there, and attaches it to a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64, extra: pyarrow, jobs: library command }
          - { runner: ubuntu-24.04-arm, target: aarch64, extra: pyarrow, jobs: library command }
          - { runner: macos-15-intel, target: x86_64, extra: pyarrow, jobs: library command }
          - { runner: macos-15, target: aarch64, extra: pyarrow, jobs: library command }
          - { runner: windows-2025, target: x64, extra: pyarrow, jobs: library command }
          # The command line needs pyarrow, which may have no wheel for this platform.
          - { runner: windows-11-arm, target: aarch64, extra: "", jobs: library }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          args: --release --locked --out dist
          manylinux: auto
      - name: Run the main job from the wheel
        shell: bash
        run: |
          python -m pip install dist/*.whl ${{ matrix.extra }}
          python .ci/main_job.py ${{ matrix.jobs }}
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [wheel, sdist]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
