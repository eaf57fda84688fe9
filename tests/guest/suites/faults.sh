# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# A worker that dies, stalls or misbehaves, and a machine that changes under it.

start_faulty() {
	dmesg -c >/dev/null
	spawn_faulty_worker
	gpucrypt wait
	open_volume
	start_load
	inject "$1"
}

# It attaches again and again, so last_end would soon tell of a later attachment.
first_ended_with() { [[ $(dmesg) =~ "worker 1 ended: "($1) ]]; }

test_kills_at_random_moments_lose_nothing() {
	start
	open_volume
	start_load
	kill_and_restart "$(by_effort "$(by_kernel 12 6)" 200)"
	expect replayed -gt 0
	expect timeouts -eq 0
	finish_load
}

test_late_results_of_a_stopped_worker_are_ignored() {
	start
	open_volume
	start_load
	strand_requests
	eventually is timeouts -eq 1
	eventually is replayed -gt 0
	kill -CONT "$WORKER"
	eventually is attachments -eq 2
	expect_progress
	finish_load
}

test_a_child_that_keeps_the_descriptor_delays_nothing() {
	load_module
	start_faulty fork
	eventually first_ended_with closed
	pidof faulty-worker >/dev/null
	eventually is replayed -gt 0
	expect timeouts -eq 0
	start_worker
	expect_progress
	finish_load
}

test_a_worker_that_never_completes_is_timed_out() {
	load_module
	start_faulty never
	eventually is timeouts -gt 0
	eventually is replayed -gt 0
	finish_load
}

test_a_worker_that_completes_what_was_not_sent_is_dropped() {
	load_module
	start_faulty invent
	eventually first_ended_with bad_completion
	finish_load
}

# The task that finds it is about to send its bio.
test_nothing_is_sent_after_a_bad_completion() {
	load_module
	enable_events send verdict end
	dmesg -c >/dev/null
	spawn_faulty_worker
	gpucrypt wait
	open_volume
	start_trace
	inject invent
	dd if="$DATA" of="$VOLUME" bs=16384 count=1 oflag=direct status=none
	eventually grep -q invented /tmp/fault
	write_file "$DATA" "$VOLUME"
	eventually first_ended_with bad_completion
	stop_trace
	stop_worker KILL 2>/dev/null || true
	grep -q reason=bad_completion /tmp/trace
	# Up to the end of that request, or to the next attachment's probe, which has no volume.
	awk '/reason=bad_completion/ { finder = $1 }
		finder && (/volume=0:0/ || $1 == finder && /gpucrypt_verdict/) { exit }
		$1 == finder && /gpucrypt_send/ { print; exit 1 }' /tmp/trace
	read_mebibyte "$VOLUME" | cmp - "$DATA"
}

test_a_worker_that_scribbles_over_rings_and_control_page_is_dropped() {
	load_module
	start_faulty scribble
	eventually first_ended_with 'bad_completion|timeout|wrong_result'
	finish_load
}

# Sets WORKER, which has stopped with a wrong result. It says success, and does no work.
make_gpu_0_faulty() {
	local status=0
	spawn_faulty_worker
	gpucrypt wait
	open_volume
	gpucrypt apply
	inject idle
	write_file "$DATA" "$VOLUME"
	wait "$WORKER" || status=$?
	expect_equal $status 3
	cryptsetup close volume
}

expect_gpu_0_barred() {
	local status=0
	gpucryptd --engine emulated 2>/tmp/said || status=$?
	expect_equal $status 3
	expect_text 'emulated-0 .* in quarantine' cat /tmp/said
	state_is quarantine 1
}

reload_module() {
	eventually unload_module
	load_module
}

test_a_faulty_gpu_is_named_and_stays_out_while_another_serves() {
	local told='emulated-0 gave a wrong result in xts-encrypt for the volume volume, which the check input_sum'
	load_module
	make_gpu_0_faulty
	expect mismatches -eq 1
	expect_text 'WRONG RESULT from emulated-0 .* volume [0-9]+:0: check input_sum .* nothing wrong' dmesg
	reload_module
	expect_text "problem: A GPU is in quarantine: $told found. Nothing wrong" gpucrypt doctor
	expect_gpu_0_barred
	expect_text "QUARANTINE: $told" gpucrypt status
	expect_text 'faulty_gpu.uuid="emulated-0",check="input_sum",volume="volume",may_have_escaped="false"' \
		gpucrypt status --prometheus
	start_worker --gpu 1
	open_volume
	read_mebibyte "$VOLUME" | cmp - "$DATA"
	expect_served 256

	expect_text 'emulated-0: cleared' gpucrypt quarantine --clear --seconds 0.1
	state_is quarantine 0
	expect_equal "$(ls "$QUARANTINE")" ''
	spawn_worker
	gpucrypt wait --workers 2
}

test_writing_zero_lifts_a_quarantine_from_before_a_reload() {
	load_module
	make_gpu_0_faulty
	reload_module
	echo 0 >"$MODULE/quarantine"
	start_worker
	stop_worker
	reload_module
	expect_text 'No GPU is in quarantine' gpucrypt quarantine
}

test_a_damaged_record_still_bars_its_gpu_and_an_absent_gpu_is_not_cleared() {
	mkdir -p "$QUARANTINE"
	printf '{"check": [' >"$QUARANTINE/emulated-0"
	: >"$QUARANTINE/GPU-0123"
	load_module
	expect_gpu_0_barred
	expect_text 'GPU-0123: stays in quarantine' gpucrypt quarantine --clear --seconds 0.1
	expect_equal "$(ls "$QUARANTINE") $(state quarantine)" 'GPU-0123 1'
}

# With one in two, a fixed period would check exactly half, and always the same half.
test_samples_are_taken_at_random() {
	local round counts=()
	load_module verify_every=2
	start_worker
	open_volume
	for round in 1 2 3 4 5 6 7 8; do
		write_file "$DATA" "$VOLUME"
		counts+=($(($(counter verified) - 128 * round)))
	done
	echo "samples, less half of the requests: ${counts[*]}"
	((counts[7] > -150 && counts[7] < 150))
	printf '%s\n' "${counts[@]}" | grep -qvE '^-?[0-2]$'
}

test_a_worker_that_fails_the_known_answers_never_serves() {
	load_module
	inject idle
	expect_refusal 3 'known answers' "${FAULTY_WORKER[@]}"
	expect attachments -eq 0
	expect offloaded -eq 0
	expect_gpu_0_barred
}

test_a_worker_that_is_wrong_only_in_batches_never_serves() {
	load_module
	inject wrong-in-batches
	expect_refusal 3 'known answers' timeout "$PATIENCE" "${FAULTY_WORKER[@]}"
	expect attachments -eq 0
}

test_a_probe_that_finds_no_memory_is_tried_again() {
	local failing=/sys/kernel/debug/failslab start
	[[ -d $failing ]] || skip "only the debug kernel can fail an allocation"
	load_module
	start=0x$(awk '$3 == "gpucrypt_probe" { print $1 }' /proc/kallsyms)
	printf '%#x' "$start" >$failing/require-start
	printf '%#x' $((start + 4096)) >$failing/require-end
	echo N >$failing/ignore-gfp-wait
	echo 0 >$failing/verbose
	# kmemleak's own allocations come first, and it gets over their failure.
	echo 16 >$failing/times
	echo 100 >$failing/probability
	spawn_worker
	eventually state_is last_end probe_error
	echo 0 >$failing/probability
	gpucrypt wait
	open_volume
	start_load
	finish_load
}

test_one_ring_of_two_cells_under_deep_io_loses_nothing() {
	start --rings 1 --ring-depth 2
	open_volume --sector-size 512
	start_load
	expect cpu_ring_full -gt 0
	expect_served 100
	finish_load --sector-size 512
}

test_more_busy_keys_than_slots_lose_nothing() {
	local i others=()
	# Under emulation, these five jobs can leave the worker too little CPU for the default.
	load_module timeout_ms=20000
	start_worker --key-slots 2
	open_volume
	start_load
	for i in 1 2 3; do
		head -c 64 /dev/urandom >/tmp/key$i
		NAME=other$i KEY=/tmp/key$i open_volume --offset $((i * 16384))
		others+=(--name="other$i" --filename="/dev/mapper/other$i")
	done
	fio "${LOAD[@]:1}" --rw=randwrite "${others[@]}" >/dev/null
	expect cpu_no_key_slot -gt 0
	expect_served 1000
	finish_load
}

test_cpus_may_come_and_go() {
	local round
	start
	open_volume
	start_load
	for ((round = 0; round < $(by_effort 3 20); round++)); do
		echo 0 >/sys/devices/system/cpu/cpu1/online
		expect_progress
		echo 1 >/sys/devices/system/cpu/cpu1/online
		expect_progress
	done
	expect replayed -eq 0
	finish_load
}

test_unloading_may_race_with_workers_that_come_and_go() {
	local round
	for ((round = 0; round < $(by_effort 6 40); round++)); do
		modprobe gpucrypt
		spawn_faulty_worker 2>/dev/null
		sleep "0.$((RANDOM % 4))$((RANDOM % 10))"
		unload_module &
		stop_worker KILL 2>/dev/null || true
		wait
		eventually unload_module
	done
	start
	open_volume
	start_load
	expect_refusal 1 'in use' rmmod gpucrypt
	finish_load
}

test_long_reads_stay_correct_and_offloaded() {
	local size
	size=$(by_effort 16 256)
	open_volume
	fio "${LOAD[@]}" --filename="$VOLUME" --rw=write --do_verify=0 --size="${size}m" >/dev/null
	cryptsetup close volume
	start
	open_volume
	fio "${LOAD[@]}" --filename="$VOLUME" --rw=read --size="${size}m" >/dev/null
	expect_served $((size * 224))
}
