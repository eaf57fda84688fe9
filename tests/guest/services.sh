# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# The counters of named services. SERVICE is the start of a row: a name, and perhaps a version.

service_counter() {
	local row
	while read -r row; do
		if [[ $row == "service=$SERVICE "* && $row =~ \ $1=([0-9]+) ]]; then
			echo "${BASH_REMATCH[1]}"
			return
		fi
	done </proc/driver/gpucrypt-services
	fail "$SERVICE has no counter $1"
}

service_is() { test "$(service_counter "$1")" "$2" "$3"; }

expect_service() { service_is "$@" || fail "$SERVICE's $1 is $(service_counter "$1"), not $2 $3"; }

# served_during LEAST COMMAND...: the results of at least so many calls came from a worker.
served_during() {
	local before mismatches
	before=$(service_counter offloaded) mismatches=$(service_counter mismatches)
	"${@:2}"
	expect_service offloaded -ge $((before + $1))
	expect_service mismatches -eq "$mismatches"
}
