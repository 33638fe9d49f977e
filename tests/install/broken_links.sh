#!/usr/bin/env bash
# Prints each link in a manual that leads to no file, or to no heading.
#
#   broken_links.sh FOLDER      the folder that has README.md and docs/
set -euo pipefail

# Code is left out: it has comments that look like headings.
prose() { awk '/^```/ { fenced = !fenced } !fenced' "$1"; }

# As GitHub names them.
anchors() {
  prose "$1" | sed -n 's/^#\+ //p' | tr '[:upper:] ' '[:lower:]-' | tr -cd '[:alnum:]_\n-'
}

cd "$1"
for page in *.md docs/*.md; do
  prose "$page" | grep -o ']([^)]*)' | sed 's/^](//; s/)$//; /^https\?:/d' | while read -r link; do
    file=${link%%#*}
    target=$(dirname "$page")/${file:-$(basename "$page")}
    if [[ ! -e $target ]] || { [[ $link == *#* ]] && ! grep -qxF -- "${link#*#}" <<<"$(anchors "$target")"; }; then
      echo "$page: $link"
    fi
  done || true
done
