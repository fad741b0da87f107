#!/bin/sh
# Installs whichever Debian or Ubuntu packages are missing from the named groups,
# and says so. On other systems it only says what is needed.
set -eu

wanted=
for group in "$@"; do
	case $group in
	build) wanted="$wanted gcc libc6-dev pkg-config libgl1-mesa-dev libx11-dev libxcursor-dev libxi-dev libxinerama-dev libxrandr-dev libxxf86vm-dev" ;;
	window) wanted="$wanted libgl1-mesa-dri" ;;
	test) wanted="$wanted libgl1-mesa-dri xvfb xauth xdotool" ;;
	arm64) wanted="$wanted qemu-user-static" ;;
	windows) wanted="$wanted gcc-mingw-w64-x86-64 zip" ;;
	slurm) wanted="$wanted slurmctld slurmd slurm-client munge" ;;
	*) echo "$0: there is no group '$group'" >&2; exit 2 ;;
	esac
done

[ "$(uname -s)" = Linux ] || exit 0
if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
	echo "This is not Debian or Ubuntu. If the next step fails, install your system's equivalents of:$wanted" >&2
	exit 0
fi

missing=
for package in $wanted; do
	case $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) in
	installed* | *" installed"*) ;;
	*) missing="$missing $package" ;;
	esac
done
[ -n "$missing" ] || exit 0

sudo=
if [ "$(id -u)" != 0 ]; then
	if ! command -v sudo >/dev/null; then
		echo "System packages are missing. Ask an administrator to run: apt-get install$missing" >&2
		exit 1
	fi
	sudo=sudo
fi
echo "Installing missing system packages:$missing"
# One unreachable source fails the update, though the others may hold all we need.
$sudo apt-get update -qq || true
# shellcheck disable=SC2086 # the list is split on purpose
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=120 $missing >/dev/null
