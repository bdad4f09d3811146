#!/usr/bin/env bash
# Prints the licence and notice files of Go, of WordNet and of every module linked into the program or the extension.
set -euo pipefail
shopt -s nullglob nocaseglob
{
	echo "Go $(go env GOVERSION) $(go env GOROOT)"
	echo "WordNet 3.0 stages/ask/internal/wordnet"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/pipeline ./sql/extension | sort -u
} | while read -r name version dir; do
	for file in "$dir"/{licen[sc]e,copying,notice}*; do
		[ -f "$file" ] || continue
		printf '\n======== %s %s: %s ========\n\n' "$name" "$version" "${file##*/}"
		cat "$file"
	done
done
