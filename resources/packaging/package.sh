#!/usr/bin/env bash
# Builds release packages into dist/. Usage: package.sh linux|windows|macos|cli
set -euo pipefail
cd "$(dirname "$0")/../.."
umask 022

readonly here=resources/packaging dist=$PWD/dist fyne_tool=fyne.io/tools/cmd/fyne@v1.7.4
version=$(sed -n 's/^const Version = "\(.*\)"$/\1/p' recon/version.go)
arch=$(go env GOARCH)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$dist"

# build_cli OS ARCH FOLDER
build_cli() {
	CGO_ENABLED=0 GOOS=$1 GOARCH=$2 go build -trimpath -ldflags='-s -w' -o "$3/" ./cmd/unwedge-cli
}

# add_licences OS ARCH FOLDER PACKAGES
add_licences() {
	cp LICENSE "$3"
	bash $here/notices.sh "$1" "$2" "$4" >"$3/NOTICES.txt"
}

# add_manual OS ARCH FOLDER
add_manual() {
	mkdir -p "$3"
	cp -R README.md docs "$3"
	rm "$3/docs/docs.go"
	add_licences "$@" ./cmd/...
}

# fyne_package OS: leaves the desktop program, with its icon and version, in $stage/source/cmd/unwedge.
# The tool rewrites FyneApp.toml and adds files beside the main package, so it works on a copy.
fyne_package() {
	(unset CC && GOBIN=$stage/tools go install "$fyne_tool")
	mkdir "$stage/source"
	cp -R go.mod go.sum cmd gui viewer recon mrcio resources "$stage/source"
	cp FyneApp.toml "$stage/source/cmd/unwedge"
	(cd "$stage/source/cmd/unwedge" && "$stage/tools/fyne" package --os "$1" --release --icon "$stage/source/resources/icon.png")
}

package_linux() {
	sh $here/system-packages.sh build
	local name=unwedge-$version-linux-$arch
	local tree=$stage/$name
	build_cli linux "$arch" "$tree/bin"
	go build -trimpath -ldflags='-s -w' -o "$tree/bin/" ./cmd/unwedge
	install -Dm644 $here/unwedge.desktop -t "$tree/share/applications"
	install -Dm644 $here/unwedge.xml -t "$tree/share/mime/packages"
	install -Dm644 resources/icon.png "$tree/share/icons/hicolor/256x256/apps/unwedge.png"
	for completion in bash:bash-completion/completions/unwedge-cli zsh:zsh/vendor-completions/_unwedge-cli fish:fish/vendor_completions.d/unwedge-cli.fish; do
		"$tree/bin/unwedge-cli" completion "${completion%:*}" | install -Dm644 /dev/stdin "$tree/share/${completion#*:}"
	done
	add_manual linux "$arch" "$tree/share/doc/unwedge"
	if command -v dpkg-deb >/dev/null; then
		package_deb "$tree"
	else
		echo "There is no dpkg-deb here, so no .deb is made." >&2
	fi
	install $here/install.sh "$tree"
	tar -C "$stage" --owner=0 --group=0 -czf "$dist/$name.tar.gz" "$name"
}

# package_deb TREE
package_deb() {
	local root=$stage/deb libc
	mkdir -p "$root/DEBIAN"
	cp -R "$1" "$root/usr"
	mv "$root/usr/share/doc/unwedge/"{LICENSE,copyright}
	libc=$(objdump -T "$1/bin/unwedge" | grep -o 'GLIBC_[0-9][0-9.]*' | sort -V | tail -n 1)
	cat >"$root/DEBIAN/control" <<CONTROL
Package: unwedge
Version: $version
Architecture: $arch
Maintainer: ${MAINTAINER:-The Unwedge authors}
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: libc6 (>= ${libc#GLIBC_}), libgl1, libx11-6, libxcursor1, libxi6, libxinerama1, libxrandr2, libxxf86vm1
Recommends: libgl1-mesa-dri, shared-mime-info, desktop-file-utils
Section: science
Priority: optional
Description: cryo-electron tomography with DeepDeWedge, on the CPU
 Reconstructs tomograms from tilt series, denoises them and fills their missing
 wedge. It holds the desktop program and its headless twin, unwedge-cli.
CONTROL
	dpkg-deb --root-owner-group --build "$root" "$dist/unwedge_${version}_$arch.deb"
}

package_windows() {
	sh $here/system-packages.sh windows
	local name=unwedge-$version-windows-amd64
	build_cli windows amd64 "$stage/$name"
	CC=x86_64-w64-mingw32-gcc CGO_ENABLED=1 fyne_package windows
	mv "$stage/source/cmd/unwedge/"*.exe "$stage/$name/unwedge.exe"
	add_manual windows amd64 "$stage/$name"
	rm -f "$dist/$name.zip"
	(cd "$stage" && zip -qr "$dist/$name.zip" "$name")
}

package_macos() {
	[[ $(uname -s) == Darwin ]] || { echo "The .app needs Apple's toolchain; run this on a Mac." >&2; exit 1; }
	local app=$stage/source/cmd/unwedge/Unwedge.app
	fyne_package darwin
	plutil -replace CFBundleDocumentTypes -json "$(cat $here/document-types.json)" "$app/Contents/Info.plist"
	build_cli darwin "$arch" "$app/Contents/MacOS"
	add_manual darwin "$arch" "$app/Contents/Resources"
	codesign --force --deep --sign - "$app" # Apple silicon runs no bundle without a signature.
	rm -rf "$dist/Unwedge.app"
	cp -R "$app" "$dist"
	ditto -c -k --keepParent "$app" "$dist/unwedge-$version-macos-$arch.zip"
}

package_cli() {
	local os cpu name
	for os in linux darwin windows; do
		for cpu in amd64 arm64; do
			name=unwedge-cli-$version-$os-$cpu
			build_cli $os $cpu "$stage/$name"
			add_licences $os $cpu "$stage/$name" ./cmd/unwedge-cli
			tar -C "$stage" -czf "$dist/$name.tar.gz" "$name"
		done
	done
}

case ${1:-} in
linux | windows | macos | cli) "package_$1" ;;
*) echo "usage: $0 linux|windows|macos|cli" >&2; exit 2 ;;
esac
ls "$dist"
