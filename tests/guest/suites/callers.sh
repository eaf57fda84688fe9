# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# What callers do around their calls, and which of their requests may be offloaded.

has_ended() { ! kill -0 "$1" 2>/dev/null; }

# open_container LOSETUP_OPTION...: a volume in a file, on a file system that is on a volume.
open_container() {
	# An emulated engine in an emulated guest takes seconds over a full ring.
	load_module timeout_ms=30000
	start_worker
	NAME=lower open_volume
	mkfs.ext4 -qF /dev/mapper/lower 96M >/dev/null
	mount /dev/mapper/lower /mnt
	fallocate -l 32M /mnt/container
	DISK=$(losetup --find --show "$@" /mnt/container) open_volume --perf-no_write_workqueue
}

# finishes FIO_OPTION...: writes to the container and verifies it, while status and doctor answer.
finishes() {
	fio "${LOAD[@]}" --filename="$VOLUME" --rw=randwrite --bs=4k --size=8m "$@" >/tmp/load.out &
	local writer=$!
	expect_text '1: serving' gpucrypt status
	PATIENCE=$((3 * PATIENCE)) eventually has_ended $writer
	wait $writer
	expect_served 4096
}

test_a_container_on_an_encrypted_file_system_takes_deep_direct_writes() {
	open_container --direct-io=on
	finishes --iodepth=1024
}

test_a_container_on_an_encrypted_file_system_takes_buffered_writers() {
	open_container
	finishes --direct=0 --ioengine=psync --numjobs=2 --offset_increment=16m --fsync=1500
}

# A real-time writer polls for results, and never leaves its CPU to a work item.
test_a_real_time_submitter_that_spins_is_served() {
	local limit=/proc/sys/kernel/sched_rt_runtime_us usual status=0
	start
	taskset -ap 1 "$WORKER" >/dev/null
	open_volume --perf-no_write_workqueue
	usual=$(<$limit)
	echo -1 >$limit
	taskset 1 timeout -s KILL "$PATIENCE" chrt -f 1 taskset 2 fio "${LOAD[@]}" --filename="$VOLUME" \
		--rw=randwrite --iodepth_batch_complete_min=0 >/dev/null || status=$?
	echo "$usual" >$limit
	expect_equal $status 0
	expect_tried 512
	expect timeouts -eq 0
}

test_status_and_doctor_answer_while_io_is_stuck() {
	start
	open_volume
	read_mebibyte "$VOLUME" >/dev/null
	expect_served 256
	echo 60000 >"$PARAMETERS/timeout_ms"
	kill -STOP "$WORKER"
	read_mebibyte "$VOLUME" >/dev/null &
	local reader=$!
	expect_text 'Workers' gpucrypt status
	expect_text 'problem: I/O is stuck.*: volume' gpucrypt doctor
	kill -0 $reader
	kill -CONT "$WORKER"
	wait $reader
	expect timeouts -eq 0
}

# md ends these reads in a task with preemption off, where nothing may wait.
test_a_volume_without_work_queues_reads_a_degraded_array() {
	local DISK=/dev/md0 cache=/sys/block/md0/md/stripe_cache_size
	local job=("${LOAD[@]}" --filename="$VOLUME" --iodepth=8 --bs=96k --size=1536k)
	start
	modprobe brd rd_nr=7 rd_size=4096
	modprobe raid456
	MDADM_NO_UDEV=1 mdadm --create $DISK --run --quiet --level=5 --raid-devices=7 --chunk=16 \
		--size=2048 --data-offset=2048 --bitmap=none --assume-clean /dev/ram{0..6}
	open_volume --perf-no_read_workqueue
	fio "${job[@]}" --rw=write >/tmp/load.out
	mdadm --quiet $DISK --fail /dev/ram0
	# md's cache of stripes would hold all of the data.
	echo 17 >$cache
	echo 256 >$cache
	fio "${job[@]}" --rw=read >/tmp/load.out
	expect_served 384
	expect cpu_late -gt 0
}

# A cipher, and its key's bytes. The 64 keys of lmk are followed by a seed.
IV_MODES=(aes-cbc-plain:32 aes-xts-plain64:64 aes-xts-plain64be:32 aes-cbc-essiv:sha256:32
	aes-lrw-benbi:48 aes-cbc-null:16 aes-ecb:32 aes-cbc-eboiv:32 aes-cbc-elephant:64
	aes:64-cbc-lmk:1040 aes-cbc-tcw:64)
SECTORS=64

flag_sets() {
	printf '%s\n' '' 'no_read_workqueue no_write_workqueue'
	[[ $EFFORT == full ]] || return 0
	printf '%s\n' no_read_workqueue no_write_workqueue same_cpu_crypt submit_from_crypt_cpus
	[[ $(uname -r) == 6.1.* ]] || echo high_priority
}

# create_volume MODE DEVICE [FLAG...]
create_volume() {
	local flags=("${@:3}") key
	key=$(head -c "${1##*:}" "$DATA" | xxd -p | tr -d '\n')
	dmsetup create volume --table "0 $SECTORS crypt ${1%:*} $key 0 $2 0 ${#flags[@]} ${flags[*]}"
	await_gpu
}

read_sectors() { dd if="$1" bs=$((SECTORS * 512)) count=1 iflag=direct status=none; }

write_sectors() { dd if="$1" of="$2" bs=$((SECTORS * 512)) count=1 oflag=direct status=none; }

# A loop device completes in softirq. BitLocker's modes allocate there, even on the stock kernel,
# and the debug kernel reports that. So there they get a RAM disk, which completes in the reader.
disk_for() {
	if is_debug_kernel && [[ $* =~ (eboiv|elephant).*no_read ]]; then echo /dev/ram0; else echo "$LOOP"; fi
}

# check_iv_mode MODE [FLAG...]: it reads what the stock kernel wrote, and writes the same.
check_iv_mode() {
	local device before
	device=$(disk_for "$@")
	write_sectors "/tmp/stock-$1" "$device"
	create_volume "$1" "$device" "${@:2}"
	before=$(sent)
	read_sectors "$VOLUME" | cmp - /tmp/plain || fail "reading $*"
	write_sectors /dev/zero "$device"
	write_sectors /tmp/plain "$VOLUME"
	dmsetup remove --retry volume
	read_sectors "$device" | cmp - "/tmp/stock-$1" || fail "writing $*"
	if [[ $1 =~ -(plain|essiv) ]]; then expect_tried $((before + SECTORS)); else expect_equal "$1 $(sent)" "$1 $before"; fi
}

test_every_iv_mode_matches_the_stock_kernel_with_every_workqueue_flag() {
	local mode flags
	modprobe brd rd_nr=1 rd_size=1024
	LOOP=$(losetup --find --show "$DISK")
	head -c $((SECTORS * 512)) "$DATA" >/tmp/plain
	for mode in "${IV_MODES[@]}"; do
		create_volume "$mode" "$LOOP"
		write_sectors /tmp/plain "$VOLUME"
		dmsetup remove --retry volume
		read_sectors "$LOOP" >"/tmp/stock-$mode"
	done
	load_module ecb_priority=1000
	start_worker
	while read -ra flags; do
		for mode in "${IV_MODES[@]}"; do
			check_iv_mode "$mode" "${flags[@]}"
		done
	done < <(flag_sets)
	expect_served $((8 * SECTORS))
	expect from_softirq -gt 0
	expect cpu_unrecognised -eq 0
}

# This mode stores each IV beside its sector, so the ciphertext is new each time.
test_random_ivs_cross_between_gpucrypt_and_the_stock_kernel() {
	local flags
	modprobe dm-integrity
	head -c $((SECTORS * 512)) "$DATA" >/tmp/plain
	write_sectors /dev/zero "$DISK"
	dmsetup create tags --table "0 1 integrity $DISK 0 16 D 0"
	dmsetup remove --retry tags
	dmsetup create tags --table "0 $SECTORS integrity $DISK 0 16 D 0"
	while read -ra flags; do
		create_volume 'capi:xts(aes)-random:64' /dev/mapper/tags integrity:16:none
		write_sectors /tmp/plain "$VOLUME"
		dmsetup remove --retry volume
		start
		create_volume 'capi:xts(aes)-random:64' /dev/mapper/tags integrity:16:none "${flags[@]}"
		read_sectors "$VOLUME" | cmp - /tmp/plain
		write_sectors /tmp/plain "$VOLUME"
		dmsetup remove --retry volume
		expect cpu_unknown_iv -ge $((2 * SECTORS))
		expect offloaded -eq 0
		stop_worker
		eventually unload_module
		create_volume 'capi:xts(aes)-random:64' /dev/mapper/tags integrity:16:none
		read_sectors "$VOLUME" | cmp - /tmp/plain
		dmsetup remove --retry volume
	done < <(flag_sets)
}

test_paired_asynchronous_reads_of_a_socket_both_succeed() {
	need_af_alg
	local round
	start
	for ((round = 0; round < 10; round++)); do
		# AES-128-CBC of two blocks of zeros, under a key and an IV of zeros.
		expect_equal "$(guest-helper paired-reads)" \
			'16 16 66e94bd4ef8a2c3b884cfa59ca342b2ef795bd4a52e29ed713d313fa20e98dbc'
	done
	# Newer kernels wait for each read, and so may have them offloaded.
	expect_equal $(($(counter offloaded) + $(counter cpu_ordered) + $(counter cpu_unforeseen))) 20
}

# Its requests in flight share one IV, and it is no caller that may wait.
test_the_kernels_speed_test_stays_on_the_cpu() {
	local only=()
	load_module verify_every=4 timeout_ms=20000
	start_worker
	if [[ $(uname -r) != 6.1.* ]]; then
		only=('alg=cbc(aes)' klen=16)
	elif [[ $EFFORT != full ]]; then
		skip "6.1 can only run its whole list, which is left to the full run"
	fi
	# It always ends with an error, so as not to stay loaded.
	modprobe tcrypt mode=600 num_mb=8 "${only[@]}" 2>/dev/null || true
	expect offloaded -eq 0
	expect cpu -gt 400
}
