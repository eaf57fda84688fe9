# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# offload=auto with a worker on the host whose GPU is cold or shared, as tests/faults/worker.cpp has it.

TWOFISH=(--cipher twofish-xts-plain64)

start_with() {
	echo none >/share/fault
	load_module offload=auto
	start_worker
	echo "$1" >/share/fault
	open_volume "${TWOFISH[@]}"
	start_load
}

mostly_offloads() {
	local offloaded cpu
	offloaded=$(counter offloaded) cpu=$(counter cpu)
	nap 1
	is offloaded -gt $((offloaded + 4 * ($(counter cpu) - cpu)))
}

test_a_gpu_that_is_slow_for_its_first_half_second_is_warmed_and_tried_again() {
	start_with cold
	eventually grep -q warm /share/fault
	expect_progress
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

has_had_a_trial() { grep -q "_trial: op=twofish-.* volume=$1$" "$TRACING/trace"; }

test_each_volume_has_trials_of_its_own() {
	local unmeasured
	echo none >/share/fault
	load_module offload=auto
	enable_events trial
	start_worker
	open_volume "${TWOFISH[@]}"
	NAME=quiet open_volume "${TWOFISH[@]}" --offset 16384
	gpucrypt apply --new
	start_trace
	start_load
	eventually has_had_a_trial "$(dmsetup info -c --noheadings -o major,minor volume)"
	stop_load
	unmeasured=$(counter cpu_unmeasured)
	dd if="$DATA" of=/dev/mapper/quiet bs=65536 count=1 oflag=direct status=none
	expect cpu_unmeasured -eq $((unmeasured + 16))
}
