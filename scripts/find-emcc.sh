#!/bin/sh
# Prints the folders to put on PATH for Emscripten 4 or newer, installing it once if there is none.
set -eu

version=4.0.9
cache="${XDG_CACHE_HOME:-$HOME/.cache}/rushlight"
conda_prefix="$cache/emscripten-$version"
emsdk="$cache/emsdk-$version"

major=$(emcc -dumpversion 2>/dev/null | cut -d. -f1)
if [ "${major:-0}" -ge 4 ]; then
  dirname "$(command -v emcc)"
  exit
fi

# emsdk writes .emscripten as its last step, so an interrupted installation is taken up again.
if [ ! -x "$conda_prefix/bin/emcc" ] && [ ! -f "$emsdk/.emscripten" ]; then
  conda=$(command -v micromamba || command -v mamba || command -v conda || true)
  echo "Installing Emscripten $version into $cache. This happens once." >&2
  if [ -n "$conda" ]; then
    "$conda" create --yes --quiet --override-channels --channel conda-forge \
      --prefix "$conda_prefix" "emscripten=$version" >&2
  elif command -v git >/dev/null && command -v python3 >/dev/null; then
    # The tag's emsdk runs on Python 3.9, which macOS has. Later ones need 3.10.
    if [ ! -d "$emsdk" ]; then
      rm -rf "$emsdk.partial"
      git clone --depth 1 --branch "$version" https://github.com/emscripten-core/emsdk.git "$emsdk.partial" >&2
      mv "$emsdk.partial" "$emsdk"
    fi
    "$emsdk/emsdk" install "$version" >&2
    "$emsdk/emsdk" activate "$version" >&2
  else
    echo "Building rushlight needs emcc 4 or newer on PATH, or else micromamba, mamba, conda, or git and python3 to install it." >&2
    exit 1
  fi
fi

if [ -x "$conda_prefix/bin/emcc" ]; then
  echo "$conda_prefix/bin"
else
  echo "$emsdk/upstream/emscripten:$emsdk/upstream/bin"
fi
