#!/usr/bin/env bash
# The tests drive real solvers, two browsers and LaTeX. This installs whichever of them are missing: from Debian, and
# then those in support/programs.py and a Slurm into a cache folder. The argument is a Python with the dev extra.
set -euo pipefail
here=$(dirname "$0")
python=${1:-$here/../.venv/bin/python}

declare -A packages=(
  [gcc]="gcc libc6-dev" [git]=git [chromium]=chromium [pdflatex]="texlive-latex-base texlive-latex-recommended"
  [minisat]=minisat [cadical]=cadical [picosat]=picosat [cryptominisat5]=cryptominisat
  [ffmpeg]=ffmpeg [cbc]=coinor-cbc [glpsol]=glpk-utils [shellcheck]=shellcheck [systemd-analyze]=systemd
  [firefox-esr]=firefox-esr [pdftotext]=poppler-utils [bindfs]=bindfs [fusermount3]=fuse3 [locale-gen]=locales
  [/usr/sbin/locale-gen]=locales
)
missing=()
for program in "${!packages[@]}"; do
  command -v "$program" >/dev/null || read -ra missing <<<"${missing[*]} ${packages[$program]}"
done

if [ ${#missing[@]} -gt 0 ]; then
  if ! command -v apt-get >/dev/null; then
    echo "The tests need these Debian packages' programs on PATH: ${missing[*]}" >&2
    exit 1
  fi
  echo "Installing ${missing[*]}" >&2
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
fi

# -P, or the modules beside the script would hide others of their names.
"$python" -P "$here/support/programs.py"
"$python" -P "$here/support/slurm.py"
"$python" -P "$here/support/pgbouncer.py"
