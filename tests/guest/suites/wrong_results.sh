# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# dm-crypt with the default checks, and a worker on the host that has one fault after another.
# tests/faults/worker.cpp has the faults.

TWOFISH=(--cipher twofish-xts-plain64)

start_healthy() {
	inject none
	load_module "$@"
	start_worker
}

# The emulated engine has one lane.
list_faults() {
	echo idle data iv key staged_key round_key table tweak skipped_rounds
	! grep -q engine=cuda "$MODULE/workers" || echo lane
}

# Waits for the agent's verdict, and starts another.
recover() {
	local status=0
	wait "$WORKER" || status=$?
	expect_equal "$status $(state last_end)" '3 wrong_result'
	inject none
	echo 0 >"$MODULE/quarantine"
	start_worker
}

is_caught() { state_is quarantine 1; }

test_verified_io_loses_nothing_to_any_fault() {
	local fault
	start_healthy
	open_volume "${TWOFISH[@]}"
	start_load
	for fault in $(list_faults); do
		expect_progress
		inject "$fault"
		eventually is_caught
		echo "$fault: $(state faulty_gpus)"
		expect_text 'check=(input|result)_sum' state faulty_gpus
		recover
	done
	expect timeouts -eq 0
	finish_load "${TWOFISH[@]}"
}

test_the_disk_equals_the_stock_kernels_after_any_fault() {
	local fault options=("${TWOFISH[@]}" --sector-size 512)
	write_reference "${options[@]}"
	start_healthy
	open_volume --offset 4096 "${options[@]}"
	for fault in $(by_effort 'idle round_key' "$(list_faults)"); do
		inject "$fault"
		# A flip can miss all that is in use.
		until is_caught; do
			write_file "$DATA" "$VOLUME"
			read_mebibyte "$DISK" 2 | cmp - /tmp/reference
		done
		recover
		inject "$fault"
		until is_caught; do read_mebibyte "$VOLUME" | cmp - "$DATA"; done
		recover
	done
}

test_samples_find_a_fault_that_undoes_itself_and_say_that_data_may_be_wrong() {
	start_healthy verify_every=64
	open_volume "${TWOFISH[@]}"
	inject all_lanes
	until is_caught; do write_file "$DATA" "$VOLUME"; done
	expect_text 'check sample failed; earlier wrong results may have reached' dmesg
	expect_text 'sample found. Earlier wrong results may have reached a disk' gpucrypt doctor
	recover
}
