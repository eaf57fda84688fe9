# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# What an administrator does, with the commands that the manual gives.

requests_of() { sed -n "s/.* pid=$1 .*requests=\([0-9]*\).*/\1/p" "$MODULE/workers"; }

has_served() { (($(requests_of "$1") > $2)); }

test_two_workers_serve_at_once_and_one_takes_over() {
	start
	local first=$WORKER
	spawn_worker
	gpucrypt wait --workers 2
	open_volume --perf-same_cpu_crypt
	start_load --cpus_allowed=0
	taskset 2 dd if="$VOLUME" of=/dev/null bs=65536 count=16 iflag=direct status=none
	eventually has_served "$first" 0
	eventually has_served "$WORKER" 0
	stop_worker KILL
	eventually has_served "$first" $(($(requests_of "$first") + 256))
	local spilled
	spilled=$(counter cpu_no_worker)
	taskset 2 dd if="$VOLUME" of=/dev/null bs=65536 count=16 iflag=direct status=none
	expect cpu_no_worker -eq "$spilled"
	finish_load
}

test_a_worker_on_another_numa_node_serves_only_when_the_local_one_is_gone() {
	load_module
	spawn_faulty_worker --numa-node 1
	local far=$!
	gpucrypt wait
	spawn_faulty_worker --numa-node 0
	gpucrypt wait --workers 2
	open_volume
	start_load
	taskset 1 dd if="$VOLUME" of=/dev/null bs=65536 count=16 iflag=direct status=none
	taskset 2 dd if="$VOLUME" of=/dev/null bs=65536 count=16 iflag=direct status=none
	expect_equal "$(requests_of $far)" 0
	stop_worker KILL
	eventually has_served $far 256
	finish_load
}

# status looks at a fifth of a second, for which a busy host may pause the load.
save_busy_status() { gpucrypt status >/tmp/status && ! grep -q 'nothing is being encrypted' /tmp/status; }

test_status_and_top_show_where_work_goes() {
	expect_refusal 1 'not loaded.*modprobe' gpucrypt status
	load_module
	expect_refusal 1 'start gpucryptd' gpucrypt wait --timeout 0.1
	start_worker
	open_volume
	start_load
	eventually save_busy_status
	expect_text 'goes to a worker, because offload is set to always' cat /tmp/status
	expect_text 'gpu-xts-aes +priority 1000 +wins' gpucrypt status --verbose
	expect_text '"engine": "emulated"' gpucrypt status --json
	expect_text '^gpucrypt_requests_total\{path="offloaded"\} [1-9]' gpucrypt status --prometheus
	expect_text 'offloaded +[1-9][0-9]* requests/s' gpucrypt top --count 1
	echo never >"$PARAMETERS/offload"
	expect_text 'disabled +[1-9]' gpucrypt top --count 1
	finish_load
}

test_auto_keeps_lone_requests_on_the_cpu() {
	start
	echo auto >"$PARAMETERS/offload"
	open_volume --sector-size 512 --cipher serpent-xts-plain64
	fio --name=lone --filename="$VOLUME" --rw=write --bs=4k --size=1m --direct=1 >/dev/null
	expect_equal "$(sent)" 0
	expect cpu_sooner -gt 2000
	expect_text 'has stayed on the CPU: the CPU is faster' gpucrypt status
	# What the policy did earlier explains nothing now.
	echo always >"$PARAMETERS/offload"
	expect_text 'nothing is being encrypted now\.$' gpucrypt status
	expect_text 'nothing is being encrypted now\.$' gpucrypt top --count 1 --interval 100ms
}

test_tracepoints_follow_a_request_a_verdict_and_a_workers_end() {
	local number
	load_module
	enable_events send collect redo verdict end
	start_worker
	open_volume
	read_mebibyte "$VOLUME" >/dev/null
	number=$(dmsetup info -c --noheadings -o major,minor volume)
	start_trace
	dd if="$VOLUME" of=/dev/null bs=4096 count=1 iflag=direct status=none
	echo auto >"$PARAMETERS/offload"
	dd if="$DATA" of="$VOLUME" bs=4096 count=1 oflag=direct status=none
	stop_worker
	stop_trace
	expect_equal "$(sed -n "s/.*gpucrypt_\(.*\): volume=$number op=xts-decrypt bytes=4096.*/\1/p" \
		/tmp/trace | xargs)" 'send verdict collect'
	expect_text "_verdict: volume=$number op=xts-encrypt bytes=4096 verdict=cpu_" cat /tmp/trace
	expect_text '_end: worker=1 reason=detached' cat /tmp/trace
}

test_a_module_of_another_release_is_named_with_the_remedy_and_the_cpu_serves() {
	local program remedy='speaks protocol 1 and this program [0-9]+: install one release of both'
	load_module
	open_volume
	echo 1 >/tmp/protocol
	mount --bind /tmp/protocol "$MODULE/protocol"
	trap 'umount "$MODULE/protocol" 2>/dev/null || true' EXIT
	for program in gpucryptd gpucrypt-parity; do
		expect_refusal 4 "$remedy" $program --engine emulated
	done
	write_file "$DATA" "$VOLUME"
	expect cpu_no_worker -ge 256
	expect_text "$remedy" gpucrypt status
	expect_text 'problem: The loaded module speaks protocol 1' gpucrypt doctor
	umount "$MODULE/protocol"
}

test_parameters_take_what_people_type() {
	load_module timeout_ms=0500 offload=Never ctr_priority=060
	expect_equal "$(cd "$PARAMETERS" && cat timeout_ms offload ctr_priority | xargs)" '500 never 60'
	printf ' Always \r\n' >"$PARAMETERS/offload"
	echo '010 ' >"$PARAMETERS/verify_every"
	echo 0x100 >"$PARAMETERS/timeout_ms"
	for bad in 9 60001 -1 5s '1 0' ''; do
		if echo "$bad" 2>/dev/null >"$PARAMETERS/timeout_ms"; then fail "it took '$bad'"; fi
	done
	if echo default 2>/dev/null >"$PARAMETERS/offload"; then fail "it took 'default'"; fi
	expect_equal "$(cd "$PARAMETERS" && cat timeout_ms offload verify_every | xargs)" '256 always 10'
}

test_doctor_names_a_stalled_worker_and_growing_time_outs() {
	local round
	start
	open_volume
	for round in 1 2; do
		kill -STOP "$WORKER"
		expect_text "kill -CONT $WORKER" gpucrypt doctor
		read_mebibyte "$VOLUME" >/dev/null
		expect timeouts -eq $round
		kill -CONT "$WORKER"
		gpucrypt wait
	done
	expect_text 'problem: Time-outs are growing: 2 ' gpucrypt doctor
	expect_text '^gpucrypt_last_end\{reason="timeout"\} 1' gpucrypt status --prometheus
	expect_text '^gpucrypt_gpu_requests_total\{gpu="0",' gpucrypt status --prometheus
}

test_doctor_names_a_missing_module_gpu_and_worker() {
	expect_text 'problem: The module is not loaded' gpucrypt doctor
	load_module
	expect_text 'problem: No worker is serving' gpucrypt doctor
	expect_text 'problem: No GPU can be used' gpucrypt doctor
	expect_refusal 1 'NVIDIA driver|no cuda engine' gpucryptd
	expect_refusal 1 'no virtio-serial port' gpucrypt-guest
	start_worker
	gpucrypt doctor
}

# heavy_traffic: reads from a volume on dm-zero, until the test ends.
heavy_traffic() {
	dmsetup create zeros --table '0 2097152 zero'
	DISK=/dev/mapper/zeros NAME=busy open_volume --cipher serpent-xts-plain64
	fio --name=busy --filename=/dev/mapper/busy --bs=1m --direct=1 --time_based --runtime=1h \
		>/dev/null &
}

test_a_worker_with_no_gain_stands_by_and_comes_back_when_wanted() {
	load_module
	start_worker --release-after 2
	echo auto >"$PARAMETERS/offload"
	eventually state_is standby 1
	expect_equal "$(pidof gpucryptd)" "$WORKER"
	expect_equal "$(state serving) $(state erasure_unconfirmed)" '0 0'
	expect_text 'brought no gain and was released' gpucrypt status
	expect_text '^gpucrypt_workers_standby 1' gpucrypt status --prometheus
	gpucrypt doctor >/dev/null
	gpucrypt wait --timeout 0
	expect attachments -eq 1

	heavy_traffic
	eventually is attachments -eq 2
	eventually has_sent 0
	killall fio
	eventually state_is standby 1
	expect_text '^module: passed' gpucrypt selftest --engine emulated
	eventually state_is standby 1
	echo always >"$PARAMETERS/offload"
	gpucrypt wait
	open_volume
	start_load
	expect replayed -eq 0
	finish_load
}

test_a_worker_told_to_keep_its_gpu_does_so_and_one_on_standby_stops() {
	load_module offload=auto
	start_worker --release-after 0
	spawn_worker --release-after 1
	eventually state_is standby 1
	state_is serving 1
	stop_worker
	state_is standby 0
}
