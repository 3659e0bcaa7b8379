#!/usr/bin/env bash
# Builds a release: an archive for each platform, a .deb for each Linux one, and SHA256SUMS.
# It needs Go, git, GNU tar and coreutils, and dpkg-deb for Linux platforms.
set -euo pipefail
umask 022

refuse() {
  echo "release.sh: $1" >&2
  echo "usage: deploy/release.sh VERSION FOLDER [OS/ARCH...]" >&2
  exit 2
}

(($# >= 2)) || refuse "name a version and a folder, as in: deploy/release.sh 1.0.0 dist"
version=${1#v} out=$(realpath -m -- "$2")
shift 2
known=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)
(($#)) || set -- "${known[@]}"
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]] || refuse "'$version' is not a version such as 1.0.0 or 1.0.0-rc.1"
[[ -z $(ls -A "$out" 2>/dev/null) ]] || refuse "$out is not empty, and the checksums would not cover what is in it"
for platform; do
  [[ " ${known[*]} " == *" $platform "* ]] || refuse "'$platform' is none of: ${known[*]}"
  [[ $platform != linux/* ]] || command -v dpkg-deb >/dev/null || refuse "the .deb for $platform needs dpkg-deb"
done

cd "$(dirname "$0")/.."
# The commit is part of the name by which soakctl tells its own stages from another build's.
build=v$version+$(git rev-parse --short=12 HEAD)
git diff --quiet HEAD || build+=.dirty
# With the commit's time on every file, one commit always gives the same bytes.
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH
maintainer=${MAINTAINER:-$(git log -1 --format='%cn <%ce>')}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/out"

# gather OS ARCH FOLDER lays out what the archive holds.
gather() {
  CGO_ENABLED=0 GOOS=$1 GOARCH=$2 go build -trimpath -buildvcs=false \
    -ldflags "-s -w -X $(go list -m)/bus.release=$build" -o "$3/bin/" ./cmd/...
  mkdir "$3/completions"
  cp cmd/soakctl/completion/soakctl.{bash,fish} "$3/completions"
  cp cmd/soakctl/completion/soakctl.zsh "$3/completions/_soakctl"
  git ls-files -z LICENSE '*.md' docs deploy/{ci,examples,systemd} ':!*/testdata/*' | xargs -0 cp --parents -t "$3"
}

archive() {
  tar -C "$(dirname "$1")" --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX \
    --mtime="@$SOURCE_DATE_EPOCH" -cf - "$(basename "$1")" | gzip -n >"$work/out/$(basename "$1").tar.gz"
}

# package ARCH FOLDER moves a gathered folder into a .deb.
package() {
  local root=$work/deb-$1
  local usr=$root/usr
  mkdir -p "$root/DEBIAN" "$usr"/{bin,lib,share/doc}
  # soakctl follows the link, and finds its stages beside the real file.
  mv "$2/bin" "$usr/lib/soakctl"
  ln -s ../lib/soakctl/soakctl "$usr/bin/soakctl"
  install -Dm644 "$2/completions/soakctl.bash" "$usr/share/bash-completion/completions/soakctl"
  install -Dm644 -t "$usr/share/zsh/vendor-completions" "$2/completions/_soakctl"
  install -Dm644 -t "$usr/share/fish/vendor_completions.d" "$2/completions/soakctl.fish"
  install -Dm644 -t "$usr/lib/systemd/user" "$2"/deploy/systemd/soakctl-nightly@.*
  install -Dm644 -t "$usr/lib/systemd/system" "$2/deploy/systemd/soakctl-agent.service"
  rm -r "$2/completions"
  mv "$2/LICENSE" "$2/copyright"
  mv "$2" "$usr/share/doc/soakctl"
  # In a Debian version, ~ sorts a candidate before its release.
  cat >"$root/DEBIAN/control" <<EOF
Package: soakctl
Version: ${version/-/'~'}
Architecture: $1
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$usr" | cut -f1)
Section: devel
Priority: optional
Description: finds the leaks and hangs of clients whose connections keep failing
 soakctl cuts a client's connections again and again, watches its descriptors,
 threads, memory and progress, and says what leaked, how fast and after which
 fault.
EOF
  (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
  chmod -R u+w,go=rX "$root"
  dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$work/out/soakctl_${version}_$1.deb" >/dev/null
}

for platform; do
  os=${platform%/*} arch=${platform#*/}
  folder=$work/soakctl_${version}_${os}_$arch
  echo "Building $build for $platform"
  gather "$os" "$arch" "$folder"
  archive "$folder"
  [[ $os != linux ]] || package "$arch" "$folder"
done

# Nothing reaches the folder until all of it is built.
(cd "$work/out" && sha256sum -- *) >"$work/SHA256SUMS"
mkdir -p "$out"
mv "$work"/out/* "$work/SHA256SUMS" "$out"
cat "$out/SHA256SUMS"
