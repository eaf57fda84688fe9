# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Named services, and a worker for one. SERVICE is the start of a row: a name, and perhaps a version.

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

CALLS=/sys/module/gpucrypt_call_test/parameters

make_calls() { echo "$1" >$CALLS/run; }

# start_stretch [wrong]: sets STRETCH.
start_stretch() {
	guest-helper stretch-worker 1 "$@" &
	# shellcheck disable=SC2034
	STRETCH=$!
	eventually is_served
}

is_served() {
	local before
	before=$(service_counter cpu_no_worker) && make_calls 1 && service_is cpu_no_worker -eq "$before"
}
