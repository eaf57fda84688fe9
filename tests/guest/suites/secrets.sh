# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Keys and plaintext leave the arena, and the worker keeps them from everywhere else.

MARKER=a-line-of-plaintext-that-must-not-stay

search() { guest-helper search-arena "$WORKER" "$(xxd -p -c 64 "$KEY")" "$MARKER"; }

# expose_secrets [OPTION...]
# shellcheck disable=SC2120
expose_secrets() {
	local i
	format_luks luks2 --key-size 512 --sector-size 4096 "$@"
	start
	open_luks
	expect_equal "$(search)" nothing
	for ((i = 0; i < 2048; i++)); do printf '%-63s\n' "$MARKER"; done >/tmp/marked
	write_file /tmp/marked "$VOLUME"
	dd if="$VOLUME" bs=65536 count=2 iflag=direct status=none | cmp - /tmp/marked
	expect_equal "$(search)" 'key round-keys plaintext'
}

test_luks_suspend_erases_key_and_plaintext() {
	expose_secrets
	cryptsetup luksSuspend volume
	local left
	left=$(search)
	cryptsetup luksResume --key-file "$KEY" volume
	expect_equal "$left" nothing
	dd if="$VOLUME" bs=65536 count=2 iflag=direct status=none | cmp - /tmp/marked
	expect_served 96
	expect attachments -eq 1
}

test_closing_erases_key_and_plaintext() {
	expose_secrets
	cryptsetup close volume
	expect_equal "$(search)" nothing
	stop_worker
	expect_equal "$(<"$MODULE/erasure_unconfirmed")" 0
}

test_closing_a_twofish_volume_erases_them_too() {
	expose_secrets --cipher twofish-xts-plain64
	cryptsetup close volume
	expect_equal "$(search)" nothing
	expect_served 64
}

test_erasure_ends_when_the_worker_is_stuck_and_says_so() {
	expose_secrets
	kill -STOP "$WORKER"
	timeout $(($(<"$PARAMETERS/timeout_ms") / 1000 + 5)) cryptsetup close volume
	expect_equal "$(search)" nothing
	expect_equal "$(<"$MODULE/last_end")" erase_timeout
	expect_text 'erasure is unconfirmed' gpucrypt status
	kill -CONT "$WORKER"
	gpucrypt wait
	expect_equal "$(<"$MODULE/erasure_unconfirmed")" 0
}

test_stuck_workers_delay_an_erasure_by_one_time_out_in_all() {
	local cpu workers=() limit started
	start
	workers+=("$WORKER")
	spawn_worker
	workers+=("$WORKER")
	gpucrypt wait --workers 2
	open_volume --perf-no_write_workqueue
	for cpu in 1 2; do
		taskset $cpu dd if="$DATA" of="$VOLUME" bs=65536 count=1 oflag=direct status=none
	done
	expect_equal "$(grep -c 'requests=16 ' "$MODULE/workers")" 2
	limit=$((2 * $(<"$PARAMETERS/timeout_ms")))
	echo $limit >"$PARAMETERS/timeout_ms"
	kill -STOP "${workers[@]}"
	started=$(milliseconds)
	dmsetup remove volume
	(($(milliseconds) - started < 2 * limit))
	expect timeouts -eq 2
	state_is erasure_unconfirmed 2
}

key_is_gone() { [[ $(search) =~ ^(nothing|round-keys|plaintext) ]]; }

test_a_worker_that_dies_during_an_erasure_leaves_it_unconfirmed() {
	expose_secrets
	echo 60000 >"$PARAMETERS/timeout_ms"
	kill -STOP "$WORKER"
	dmsetup remove volume &
	eventually key_is_gone
	stop_worker KILL
	wait
	state_is erasure_unconfirmed 1
}

# A large arena takes a while to clear, and the key still remembers a worker in that place.
test_an_erasure_during_an_attach_is_not_lost() {
	local row
	expose_secrets
	stop_worker
	spawn_worker --rings 16 --ring-depth 4096
	until read -r row <"$MODULE/workers" && [[ $row ]]; do :; done
	dmsetup remove volume
	gpucrypt wait --timeout "$PATIENCE"
	expect timeouts -eq 0
	expect attachments -eq 2
}

test_the_worker_is_safe_in_the_write_back_path() {
	start
	local process=/proc/$WORKER no_io=0x80000
	(($(cut -d' ' -f9 "$process/stat") & no_io))
	expect_equal "$(<"$process/oom_score_adj")" -1000
	grep -qE '^Max core file size +0 +0' "$process/limits"
	# Locked, not copied on fork and not dumped.
	grep -E '^VmFlags.* lo ' "$process/smaps" | grep ' dc ' | grep -q ' dd'
}

test_the_worker_writes_nothing_while_it_serves() {
	[[ -e /proc/self/io ]] || skip "this kernel does not count what a process writes"
	start
	local process=/proc/$WORKER written
	written=$(grep ^wchar "$process/io")
	open_volume
	start_load
	expect_equal "$(grep ^wchar "$process/io")" "$written"
	finish_load
}
