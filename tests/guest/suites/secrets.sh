# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Keys and plaintext leave the arena, and the worker keeps them from everywhere else.

MARKER=a-line-of-plaintext-that-must-not-stay

search() { guest-helper search-arena "$WORKER" "$(xxd -p -c 64 "$KEY")" "$MARKER"; }

holds_nothing() { [[ $(search) == nothing ]]; }

holds_plaintext() { [[ $(search) == *plaintext ]]; }

holds_no_plaintext() { ! holds_plaintext; }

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
	await_gpu
	dd if="$VOLUME" bs=65536 count=2 iflag=direct status=none | cmp - /tmp/marked
	expect_served 96
	expect resets -eq 1
	expect attachments -eq 1
}

test_closing_erases_key_and_plaintext() {
	expose_secrets
	cryptsetup close volume
	expect_equal "$(search)" nothing
	expect resets -eq 1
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
	cryptsetup close volume
	expect_equal "$(search)" nothing
	expect_equal "$(<"$MODULE/last_end")" erase_timeout
	expect_text 'erasure is unconfirmed' gpucrypt status
	kill -CONT "$WORKER"
	gpucrypt wait
	expect_equal "$(<"$MODULE/erasure_unconfirmed")" 0
}

test_stuck_workers_delay_an_erasure_by_one_time_out_in_all() {
	local cpu workers=()
	start
	workers+=("$WORKER")
	spawn_worker
	workers+=("$WORKER")
	gpucrypt wait --workers 2
	open_volume --perf-same_cpu_crypt
	for cpu in 1 2; do
		taskset $cpu dd if="$DATA" of="$VOLUME" bs=65536 count=1 oflag=direct status=none
	done
	expect_equal "$(grep -c 'requests=1[56] ' "$MODULE/workers")" 2
	kill -STOP "${workers[@]}"
	dmsetup remove volume &
	eventually key_is_gone
	# A deadline that is set from here on outlasts our patience.
	echo 60000 >"$PARAMETERS/timeout_ms"
	PATIENCE=55 eventually is timeouts -eq 2
	wait $!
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

test_a_burst_of_erasures_takes_one_reset() {
	local name
	start
	for name in 0 2 4 6 8 10; do
		open_at "v$name" $name
		use "v$name"
	done
	for name in v0 v2 v4; do dmsetup remove $name; done
	expect resets -eq 1
	for name in v6 v8 v10; do use $name; done
	write_settings '* never'
	gpucrypt apply
	expect resets -eq 2
	expect_served 4608
}

# Its reset takes four seconds.
start_slow_worker() {
	load_module "$@"
	spawn_faulty_worker
	inject slow-reset
	gpucrypt wait
	open_at brief 8
	use brief
}

test_the_cpu_serves_during_a_reset_which_has_its_own_time_limit() {
	start_slow_worker timeout_ms="$(by_kernel 1500 3500)"
	open_volume
	start_load
	dmsetup remove brief &
	eventually is_resetting
	wait $!
	expect resets -eq 1
	expect cpu_resetting -gt 0
	expect_progress
	expect_served 512
	expect attachments -eq 1
	finish_load
}

test_a_reset_that_takes_too_long_is_unconfirmed_until_it_ends() {
	start_slow_worker reset_timeout_ms=200
	dmsetup remove brief
	expect_equal "$(state last_end) $(state erasure_unconfirmed)" 'erase_timeout 1'
	expect_equal "$(in_arena brief)" nothing
	eventually state_is erasure_unconfirmed 0
	gpucrypt wait
}

# outlast MILLISECONDS: returns when a deadline of the module's, set now for so long, has passed.
outlast() {
	# shellcheck disable=SC2034
	local timeout SERVICE=stretch
	timeout=$(<"$PARAMETERS/timeout_ms")
	modprobe gpucrypt_call_test
	start_stretch
	echo "$1" >"$PARAMETERS/timeout_ms"
	kill -STOP "$STRETCH"
	make_calls 1
	expect_service timeouts -eq 1
	echo "$timeout" >"$PARAMETERS/timeout_ms"
}

# As when the driver compiles the CUDA kernel for each context.
test_making_the_next_context_has_no_deadline() {
	load_module reset_timeout_ms="$(by_kernel 2000 8000)"
	spawn_faulty_worker
	gpucrypt wait
	open_at brief 8
	open_at other 10
	use brief
	inject slow-context
	dmsetup remove brief
	expect resets -eq 1
	outlast "$(<"$PARAMETERS/reset_timeout_ms")"
	write_file "$DATA" /dev/mapper/other
	expect cpu_resetting -ge 255
	gpucrypt set other never
	gpucrypt set other default
	inject none
	use other
	expect_served 1024
	expect attachments -eq 1
}

test_a_worker_that_is_stopped_vouches_only_after_its_reset() {
	start_slow_worker
	kill "$WORKER"
	eventually state_is erasure_unconfirmed 1
	use brief
	expect_equal "$(state last_end) $(in_arena brief)" 'detached nothing'
	wait "$WORKER"
	state_is erasure_unconfirmed 0
}

test_closed_ecryptfs_files_share_one_later_reset() {
	local name
	start
	echo 3600 >"$PARAMETERS/key_linger_s"
	mkfs.ext4 -qF "$DISK" 16M
	mount_ecryptfs 32
	for name in 1 2 3; do
		head -c 65536 "$DATA" >/mnt/$name
		sync
		rm /mnt/$name
	done
	expect_served 48
	expect resets -eq 0
	# The hold does not leave them there.
	echo 1 >"$MODULE/hold"
	expect resets -eq 1
	echo 0 >"$MODULE/hold"
	echo 1 >"$PARAMETERS/key_linger_s"
	await_gpu
	head -c 65536 "$DATA" >/mnt/last
	sync
	rm /mnt/last
	eventually is resets -eq 2
}

test_a_closed_ecryptfs_files_key_and_plaintext_go_once_it_is_idle() {
	load_module key_linger_s=1
	start_worker
	mkfs.ext4 -qF "$DISK" 16M
	mount_ecryptfs 32
	for _ in {1..256}; do echo $MARKER; done >/mnt/file
	sync
	expect_served 2
	eventually is resets -ge 1
	eventually holds_nothing
}

# The flag that marks a disk's key is on such a transform too.
test_a_users_socket_causes_no_reset_at_once() {
	need_af_alg
	local cipher
	load_module key_linger_s=3600
	start_worker
	head -c 32 "$KEY" >/tmp/key32
	for cipher in 'cts(cbc(aes))' 'essiv(cbc(aes),sha256)' 'cbc(aes)'; do
		head -c 8192 "$DATA" | setpriv --reuid 65534 kcapi-enc --encrypt --quiet --cipher "$cipher" \
			--iv 000102030405060708090a0b0c0d0e0f --keyfd 3 3</tmp/key32 >/dev/null
	done
	expect_served 2
	expect resets -eq 0
	# The hold waits for any reset that is owed or under way.
	echo 1 >"$MODULE/hold"
	expect resets -eq 1
}

test_cells_that_the_cpu_overtook_are_erased_too() {
	load_module offload=auto timeout_ms=60000
	start_worker
	open_volume --cipher serpent-xts-plain64 --sector-size 512
	{ yes $MARKER || true; } | head -c 131072 >/tmp/marked
	kill -STOP "$WORKER"
	write_file /tmp/marked "$VOLUME"
	expect offloaded -eq 0
	expect_equal "$(search)" 'key round-keys plaintext'
	kill -CONT "$WORKER"
	# This time the plaintext comes into the arena as a result, which nobody takes.
	eventually holds_no_plaintext
	kill -STOP "$WORKER"
	dd if="$VOLUME" bs=65536 count=2 iflag=direct status=none | cmp - /tmp/marked
	kill -CONT "$WORKER"
	eventually holds_plaintext
	cryptsetup close volume
	holds_nothing
}

test_the_hold_erases_an_open_ecryptfs_files_key_and_plaintext() {
	start
	mkfs.ext4 -qF "$DISK" 16M
	mount_ecryptfs 32
	exec 3>/mnt/file
	for _ in {1..256}; do echo $MARKER; done >&3
	sync
	expect_served 2
	write_settings 'root never'
	gpucrypt apply
	exec 3>&-
	expect resets -eq 1
	expect_equal "$(search)" nothing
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
