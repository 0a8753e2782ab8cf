# Sourced by the other scripts: `prepare EXTRAS` makes .venv and installs the project into it.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
bin=$root/.venv/bin

prepare() {
  local extras=$1 stamp=$root/.venv/installed$1
  if [ ! -x "$bin/python" ]; then
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11) and "paseo-ops needs Python 3.11 or later.")'
    python3 -m venv "$root/.venv"
  fi
  if ! cmp -s "$root/pyproject.toml" "$stamp"; then
    "$bin/python" -m pip install --quiet --disable-pip-version-check --editable "$root$extras" >&2
    cp "$root/pyproject.toml" "$stamp"
  fi
}

# `prepare_with_browser PACKAGE` prepares for development, and meanwhile installs that Debian package if it can. Otherwise
# a Chromium on PATH is used as it is, or the one that Playwright downloads.
prepare_with_browser() {
  if ! command -v "$1" >/dev/null && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    (apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$1" >/dev/null) &
  fi
  prepare "[dev]"
  wait
  command -v "$1" >/dev/null || command -v chromium >/dev/null || "$bin/playwright" install chromium
}
