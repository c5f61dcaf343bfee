# Builds and checks the wheels and the source distribution. For a tag such as v0.1.0 it also
# publishes them, once PyPI has this workflow and the environment `pypi` as a trusted publisher.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shaders:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Make Vulkan's shaders
        run: |
          apt-get update
          apt-get install -y ca-certificates cmake g++ make libeigen3-dev zlib1g-dev \
            clang-22 llvm-22-dev libclc-22 spirv-headers libvulkan-dev
          cmake -B build -DSPARSA_VULKAN=ON -DSPARSA_CUDA=OFF
          cmake --build build --parallel 4 --target sparsa_vulkan
          mkdir -p shaders/include
          cp build/vulkan/shaders/*.inc shaders
          cp -r /usr/include/vulkan /usr/include/vk_video shaders/include
      - uses: actions/upload-artifact@v4
        with:
          name: shaders
          path: shaders

  wheel:
    needs: shaders
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        python: ["3.10", "3.11", "3.12", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Make the README's links work on the index
        run: python scripts/index_readme.py "$GITHUB_REPOSITORY" "$GITHUB_SHA"
      - uses: actions/download-artifact@v5
        with:
          name: shaders
          path: shaders
      - name: Build in manylinux, with CUDA 13's compiler
        env:
          VERSION: ${{ matrix.python }}
        run: pipx run cibuildwheel==4.4.0 --only "cp${VERSION/./}-manylinux_x86_64" --output-dir dist
      - name: Check it, beside PyTorch
        env:
          BESIDE: torch
          PIP_NO_CACHE_DIR: "1"
        run: scripts/check-package dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.python }}
          path: dist/*.whl

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Make the README's links work on the index
        run: python scripts/index_readme.py "$GITHUB_REPOSITORY" "$GITHUB_SHA"
      - run: scripts/check-package sdist git
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test -f "dist/sparsa-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist/*.tar.gz

  publish:
    if: github.event_name == 'push'
    needs: [wheel, source]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: "{wheel-*,source}"
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
