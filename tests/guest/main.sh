#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Runs in the guest: main.sh SUITE quick|full [PATTERN]
# Each test_ function of the suite starts with the module unloaded, and ends at its first failure.
cp -r /share /tmp/tests
cd /tmp/tests || exit
PATH=$PATH:/tmp/tests
# shellcheck source=tests/guest/lib.sh
source lib.sh
EFFORT=$2

# Seconds for a step of a test; the whole test gets several times that.
PATIENCE=$(by_effort 25 120)
! is_debug_kernel || PATIENCE=150
# shellcheck source=/dev/null
source "suites/$1.sh"

describe_state() {
	gpucrypt status --verbose
	dmesg | tail -n 15
	grep -s . /tmp/load.out /sys/block/{vda,dm-*}/inflight | cut -c -200
}

watch_for_hang() {
	sleep $((5 * PATIENCE))
	echo "the test hangs"
	ps
	kill -KILL "$1"
}

modprobe -a dm-crypt loop
head -c 64 /dev/urandom >"$KEY"
head -c 1048576 /dev/urandom >"$DATA"
mapfile -t tests < <(sed -n 's/^test_\(.*\)() {$/\1/p' "suites/$1.sh" | grep -E "${3:-.}")
for name in "${tests[@]}"; do
	started=$SECONDS
	echo "=== start $name"
	(
		set -eEuo pipefail
		shopt -s inherit_errexit
		trap 'echo "failed at ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR
		RANDOM=1
		"test_$name"
		shut_down
	) &
	case_pid=$!
	watch_for_hang $case_pid &
	wait $case_pid
	status=$?
	kill $!
	if ((status != 0)); then
		((status == 77)) || describe_state
		# It may have been stopped, which would fail every later test.
		! has_host_worker || signal_host_worker CONT
		shut_down
	fi
	echo "=== end $name $status $((SECONDS - started))s"
done

if [[ -e /sys/kernel/debug/kmemleak ]]; then
	# An object is reported once it is five seconds old and has been seen twice.
	sleep 5
	echo scan >/sys/kernel/debug/kmemleak
	echo scan >/sys/kernel/debug/kmemleak
	if grep -B 8 -A 8 gpucrypt /sys/kernel/debug/kmemleak; then exit 1; fi
fi
