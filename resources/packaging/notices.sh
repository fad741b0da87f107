#!/usr/bin/env bash
# Prints the licences of Go and of every module in some programs, which ask to go along with each copy.
# Usage: notices.sh OS ARCH PACKAGE...
set -euo pipefail
export GOOS=$1 GOARCH=$2 CGO_ENABLED=1 LC_ALL=C
shift 2

# quote TITLE FILE
quote() {
	printf '\n======== %s\n\n' "$1"
	cat "$2"
}

echo "Unwedge is built with the software below, each under its own licence."
goroot=$(go env GOROOT)
# Homebrew keeps Go's licence one folder up.
[[ -e $goroot/LICENSE ]] || goroot=$goroot/..
quote Go "$goroot/LICENSE"

go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' "$@" | sort -u |
	while read -r module folder; do
		files=$(cd "$folder" && find . -name testdata -prune -o -type f ! -name '*.go' \
			\( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -ipath './licenses/*' \) -print | sort)
		[[ -n $files ]] || { echo "$module has no licence file; find out whether it may be shipped." >&2; exit 1; }
		while read -r file; do
			quote "$module: ${file#./}" "$folder/$file"
		done <<<"$files"
	done
