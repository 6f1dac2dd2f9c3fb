#!/bin/sh
# Makes katex.zip from Debian 12's packages. It needs apt-get, dpkg and zip.
set -eu
version=0.16.4+~cs6.1.0-1
out=$PWD/katex.zip
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get download -qq "libjs-katex=$version" "fonts-katex=$version"
for package in *.deb; do dpkg -x "$package" .; done
cd usr/share
rm -f "$out"
zip -q -9 -X -j "$out" javascript/katex/katex.js javascript/katex/katex.min.css fonts/truetype/katex/*.woff2 doc/libjs-katex/copyright
