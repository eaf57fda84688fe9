# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# The counters of named services. SERVICE is the start of a row: a name, and perhaps a version.

SERVICE=parity

service_counter() {
	local row
	while read -r row; do
		[[ $row != "service=$SERVICE "* ]] || break
	done </proc/driver/gpucrypt-services
	[[ $row =~ \ $1=([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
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

start_provider() {
	load_module "$@"
	modprobe gpucrypt-raid
	start_worker
}

expect_kept() {
	local kept
	kept=$(</sys/devices/platform/gpucrypt_raid/kept_on_cpu)
	test "$kept" "$@" || fail "kept_on_cpu is $kept, not $*"
}
