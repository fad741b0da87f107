#!/bin/sh
# Installs Unwedge from its unpacked tarball, with its menu entry and file type.
# Usage: ./install.sh [PREFIX]    (default: ~/.local)
set -eu
here=$(dirname "$0")
prefix=${1:-$HOME/.local}
mkdir -p "$prefix"
prefix=$(CDPATH='' cd "$prefix" && pwd)
cp -Rf "$here/bin" "$here/share" "$prefix"

# A desktop's PATH may lack the prefix, so the entry names the program in full.
program=$(printf '%s' "$prefix/bin/unwedge" | sed 's/\\/\\\\\\\\/g; s/["`$]/\\\\&/g; s/%/%%/g')
{
	grep -v '^Exec=' "$here/share/applications/unwedge.desktop"
	printf 'Exec="%s" %%f\n' "$program"
} >"$prefix/share/applications/unwedge.desktop"

if command -v update-mime-database >/dev/null; then update-mime-database "$prefix/share/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$prefix/share/applications"; fi
echo "Installed unwedge and unwedge-cli in $prefix/bin"
