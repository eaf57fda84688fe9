# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# offload=auto with a worker on the host whose GPU is cold or shared, as tests/faults/saboteur.cpp has it.

TWOFISH=(--cipher twofish-xts-plain64)
LOAD+=(--bs=64k --iodepth=2)

start_with() {
	inject none
	load_module offload=auto
	start_worker
	inject "$1"
	open_volume "${TWOFISH[@]}"
	start_load
}

test_a_gpu_that_is_slow_for_its_first_half_second_is_warmed_and_tried_again() {
	start_with cold
	eventually grep -q warm /share/fault
	NEVER_WAITS=1 expect_progress
	# The emulated engine may well be slower than the guest even when it is warm.
	! grep -q engine=cuda "$MODULE/workers" || eventually mostly_offloads
	finish_load "${TWOFISH[@]}"
}

test_auto_leaves_a_gpu_that_another_program_needs_and_always_does_not() {
	local crowded
	start_with crowded
	eventually is cpu_crowded -gt 32
	echo always >"$PARAMETERS/offload"
	expect_progress
	crowded=$(counter cpu_crowded)
	eventually mostly_offloads
	expect cpu_crowded -eq "$crowded"
	finish_load "${TWOFISH[@]}"
}
