#!/bin/bash
# usage: bench/download.sh FOLDER
# Fetches from npm all that the benchmarks need, so that they can run offline. What FOLDER has already is used again.
#   FOLDER/landstrip, FOLDER/claude   links to those programs
#   FOLDER/web                        the web project's package.json and lock file, and an npm cache of its packages
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../scripts/common.sh"
umask 022

LANDSTRIP_VERSION=0.19.2
# The web project's indirect dependencies are pinned by a date, so that no lock file ties the sources to one registry.
PUBLISHED_BEFORE=2025-12-01

[ $# -eq 1 ] || die "usage: bench/download.sh FOLDER"
folder=$(realpath -m "$1")
mkdir -p "$folder/tools" "$folder/web"
install=(npm install --ignore-scripts --no-audit --no-fund --prefer-offline)

step "Fetching landstrip and Claude Code into $folder"
# These packages hold the native programs, so that no row pays for a wrapper in Node.
platform=linux-$(node -p process.arch)
agents=$top/tests/agents/package.json
claude_version=$(node -p 'require(process.argv[1]).dependencies["@anthropic-ai/claude-code"]' "$agents")
quietly "${install[@]}" --prefix "$folder/tools" --save-exact \
    "@landstrip/landstrip-$platform@$LANDSTRIP_VERSION" "@anthropic-ai/claude-code-$platform@$claude_version"

ln -sfn "tools/node_modules/@landstrip/landstrip-$platform/bin/landstrip" "$folder/landstrip"
ln -sfn "tools/node_modules/@anthropic-ai/claude-code-$platform/claude" "$folder/claude"
for program in landstrip claude; do
    [ -x "$folder/$program" ] || die "npm has installed no $program for $platform"
done

step "Fetching the web project's packages"
cp "$top/bench/web/package.json" "$folder/web"
# With addresses in this lock file, npm ci needs only the packages from the cache, and none of the registry's listings.
quietly "${install[@]}" --prefix "$folder/web" --cache "$folder/web/cache" --before "$PUBLISHED_BEFORE" \
    --omit-lockfile-registry-resolved=false
rm -r "$folder/web/node_modules"
