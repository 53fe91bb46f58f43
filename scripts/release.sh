#!/usr/bin/env bash
# Builds the release archives and their checksums. It needs only Go and git.
#
#   scripts/release.sh VERSION [OS/ARCH...]
#
# With no OS/ARCH it builds all six. The archives go to $DIST, by default dist/.
# A trial can reuse the build cache with GOFLAGS= and RELEASE_GO=local.
set -euo pipefail

# The binaries hold Go's own library, so they are built with one that has its security fixes.
export GOTOOLCHAIN=${RELEASE_GO:-go1.27.3}

if [[ ! ${1-} =~ ^v?[0-9][0-9A-Za-z.+-]*$ ]]; then
	echo "usage: $0 VERSION [OS/ARCH...], as in: $0 0.1.0 linux/amd64" >&2
	exit 2
fi
version=${1#v}
shift
(($#)) || set -- {linux,darwin,windows}/{amd64,arm64}

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${DIST:=$root/dist}"
dist=$(cd "$DIST" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$root"

for target; do
	os=${target%/*} arch=${target#*/}
	name=polyslab-$version-$os-$arch
	binary=$work/polyslab archive=$dist/$name.tar.gz
	if [[ $os == windows ]]; then
		binary+=.exe archive=$dist/$name.zip
	fi
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch GOFLAGS=${GOFLAGS--trimpath} \
		go build -ldflags="-s -w -X main.version=$version" -o "$binary" ./cmd/polyslab
	go run ./scripts/licenses "$os" "$arch" >"$work/THIRD-PARTY.txt"
	# git writes both kinds of archive, with the commit's time on every file.
	git archive -o "$archive" --prefix="$name/" --add-file="$binary" --add-file="$work/THIRD-PARTY.txt" \
		HEAD -- LICENSE docs testdata $(git ls-files ':(glob)*.md')
	echo "$archive"
done

cd "$dist"
$(command -v sha256sum || echo shasum -a 256) "polyslab-$version"-* >"polyslab-$version.sha256"
