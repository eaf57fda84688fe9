# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Arrays from mdadm, with gpucrypt-raid. Each is scrubbed by the stock kernel at the end.

PATIENCE=$((2 * PATIENCE))
ARRAY=/dev/md0
MD=/sys/block/md0/md
export MDADM_NO_UDEV=1
FIO=(--direct=1 --ioengine=libaio --iodepth=8 --thread --size=1536k --verify=crc32c
	--verify_fatal=1 --verify_state_save=0 --output-format=terse)

# create_array LEVEL DISKS [OPTION...]: 96 KiB must be a whole number of its stripes.
create_array() {
	MEMBERS=()
	while ((${#MEMBERS[@]} < $2)); do MEMBERS+=("/dev/ram${#MEMBERS[@]}"); done
	modprobe brd rd_nr="$2" rd_size=4096
	modprobe raid456
	mdadm --create $ARRAY --run --quiet --level="$1" --raid-devices="$2" --chunk=16 --size=2048 \
		--data-offset=2048 --bitmap=none --assume-clean "${@:3}" "${MEMBERS[@]}"
}

start_array() {
	start_provider "${@:3}"
	create_array "$1" "$2"
}

# on_both_halves RW DEVICE [OPTION...]: whole stripes in one half, and parts of them in the other.
on_both_halves() {
	fio "${FIO[@]}" --filename="$2" --rw="$1" "${@:3}" --name=whole --bs=96k \
		--name=parts --bs=4k --offset=1536k --size=512k >/tmp/load.out 2>&1
}

# md's cache of stripes would hold all of the data, so this empties most of it.
shrink_cache() {
	echo 17 >$MD/stripe_cache_size
	echo 256 >$MD/stripe_cache_size
}

verify() {
	shrink_cache
	on_both_halves read "${1:-$ARRAY}"
}

# shellcheck disable=SC2120
write_and_verify() {
	on_both_halves randwrite "${1:-$ARRAY}" --randseed="$SRANDOM"
	verify "$@"
}

is_whole() { [[ $(<$MD/sync_action) == idle && $(<$MD/degraded) == 0 ]]; }

# scrub MISMATCHES [repair]
scrub() {
	echo "${2:-check}" >$MD/sync_action
	eventually is_whole
	expect_equal "$(<$MD/mismatch_cnt)" "$1"
}

# A failed disk is busy until md has let go of it.
fail_disks() {
	local disk
	mdadm --quiet $ARRAY --fail "$@"
	for disk; do eventually mdadm $ARRAY --remove "$disk" 2>/dev/null; done
}

replace_disks() {
	local disk
	for disk; do dd if=/dev/zero of="$disk" bs=1048576 count=4 oflag=direct status=none; done
	mdadm --quiet $ARRAY --add "$@"
	eventually is_whole
}

has_disks() { [[ $(<$MD/raid_disks) == "$1" ]] && is_whole; }

grow_to() {
	echo "$1" >$MD/raid_disks
	echo reshape >$MD/sync_action
	eventually has_disks "$1"
}

assemble_on_the_stock_kernel() {
	grep "^service=parity" /proc/driver/gpucrypt-services | tr ' ' '\n' | grep -v =0 | xargs
	expect_service mismatches -eq 0
	KEEP_RAM_DISKS=1 shut_down
	modprobe raid456
	[[ ! -e /sys/module/gpucrypt_raid ]]
	mdadm --assemble --quiet $ARRAY "${MEMBERS[@]}"
	scrub 0
}

# live_through_failures LEVEL DISKS LOST...
live_through_failures() {
	start_array "$1" "$2"
	served_during 100 write_and_verify
	fail_disks "${@:3}"
	served_during 20 verify
	served_during 100 write_and_verify
	served_during 100 replace_disks "${@:3}"
	served_during 100 scrub 0
	assemble_on_the_stock_kernel
	verify
}

test_raid5_is_written_degraded_rebuilt_and_scrubbed() {
	live_through_failures 5 7 /dev/ram2
}

test_raid6_is_written_degraded_rebuilt_and_scrubbed() {
	live_through_failures 6 8 /dev/ram1 /dev/ram4
}

test_a_scrub_finds_and_repairs_damage() {
	local level
	for level in 5 6; do
		start_array $level $((level + 2))
		write_and_verify
		mdadm --stop --quiet $ARRAY
		# In the first stripe, the last disk has P.
		dd if="$DATA" of="${MEMBERS[-1]}" bs=4096 seek=512 count=1 oflag=direct status=none
		mdadm --assemble --quiet $ARRAY "${MEMBERS[@]}"
		served_during 100 scrub 8
		scrub 8 repair
		assemble_on_the_stock_kernel
		verify
		shut_down
	done
}

more_is_served() { eventually service_is offloaded -gt $(($(service_counter offloaded) + 16)); }

# An agent is replaced too, since it would wait ever longer before it attached again.
kill_worker() {
	! has_host_worker || signal_worker KILL
	stop_worker KILL
	spawn_worker
}

# disturb COMMAND...: runs it over and over, through kills and a stop of more than five seconds.
disturb() {
	local load round kills
	if has_host_worker; then kills=2; else kills=$(by_effort 2 10); fi
	rm -f /tmp/enough
	while [[ ! -e /tmp/enough ]]; do "$@"; done &
	load=$!
	for ((round = 0; round < kills; round++)); do
		more_is_served
		signal_worker STOP
		nap "0.$((RANDOM % 5))"
		kill_worker
	done
	more_is_served
	signal_worker STOP
	sleep 6
	signal_worker CONT
	more_is_served
	touch /tmp/enough
	wait $load
}

rebuild_and_scrub() {
	fail_disks "$@"
	replace_disks "$@"
	scrub 0
}

# survive_the_worker LEVEL DISKS LOST...: the module's time-out is far longer than md's.
survive_the_worker() {
	start_array "$1" "$2" timeout_ms=60000
	disturb write_and_verify
	fail_disks "${@:3}"
	disturb write_and_verify
	replace_disks "${@:3}"
	disturb rebuild_and_scrub "${@:3}"
	expect_service replayed -gt 0
	expect_service timeouts -eq 0
	assemble_on_the_stock_kernel
	verify
}

test_raid5_survives_worker_kills_and_stops() {
	survive_the_worker 5 4 /dev/ram0
}

test_raid6_survives_worker_kills_and_stops() {
	survive_the_worker 6 5 /dev/ram0 /dev/ram2
}

# start_journalled_array LEVEL DISKS MODE
start_journalled_array() {
	start_provider timeout_ms=60000
	modprobe brd rd_nr=$(($2 + 1)) rd_size=4096
	# Even stock md can deadlock in mdadm --stop if it discards the journal meanwhile.
	echo 0 >"/sys/block/ram$2/queue/discard_max_bytes"
	create_array "$1" "$2" --write-journal="/dev/ram$2"
	MEMBERS+=("/dev/ram$2")
	echo "$3" >$MD/journal_mode
}

# md logs a cached write without waiting for its copy, while other stripes are with the worker.
test_a_write_back_journal_survives_worker_kills_and_stops() {
	start_journalled_array 5 7 write-back
	disturb write_and_verify
	assemble_on_the_stock_kernel
	verify
}

# The first job caches a block of each stripe. The second rewrites it together with part of the next
# disk's block, which makes md update the old parity.
rewrite_cached_blocks() {
	fio "${FIO[@]}" --filename=$ARRAY --offset=3m --zonemode=strided --zonerange=96k \
		--name=first --rw=write --bs=4k --zonesize=4k --io_size=64k --verify=0 \
		--name=second --stonewall --rw=write --bs=17k --zonesize=17k --io_size=272k >/tmp/load.out 2>&1
}

test_blocks_are_rewritten_while_they_are_in_the_journal() {
	local level mode
	for level in 5 6; do
		for mode in write-back write-through; do
			start_journalled_array $level $((level + 2)) $mode
			rewrite_cached_blocks
			served_during 20 write_and_verify
			assemble_on_the_stock_kernel
			verify
			shut_down
		done
	done
}

# A reshape hands a stripe to another thread without waiting for its copies.
test_an_array_grows_with_several_threads() {
	modprobe brd rd_nr=5 rd_size=4096
	start_array 5 4
	echo 2 >$MD/group_thread_cnt
	write_and_verify
	mdadm --quiet $ARRAY --add /dev/ram4
	MEMBERS+=(/dev/ram4)
	served_during 100 grow_to 5
	assemble_on_the_stock_kernel
	verify
}

test_a_running_array_takes_the_provider_under_auto() {
	create_array 6 8
	write_and_verify
	load_module offload=auto
	start_worker
	modprobe gpucrypt-raid
	served_during 1 write_and_verify
	expect_service cpu -gt 0
	expect_text '^Service parity, version 1' gpucrypt status
	assemble_on_the_stock_kernel
	verify
}

test_an_array_with_a_partial_parity_log_works_and_doctor_warns_of_it() {
	create_array 5 7 --consistency-policy=ppl
	load_module
	start_worker
	modprobe gpucrypt-raid
	served_during 100 write_and_verify
	expect_text 'problem: gpucrypt-raid is loaded.*log: md0' gpucrypt doctor
	assemble_on_the_stock_kernel
	verify
}

read_contended_stripes() { dd if=$ARRAY bs=98304 skip=32 count=4 iflag=direct status=none | md5sum; }

# Lost blocks are recovered for reads while they are overwritten. md's cache must agree with the disks.
contend_for_stripes() {
	local round cached
	for ((round = 1; round <= 6; round++)); do
		fio --name=contended --filename=$ARRAY --direct=1 --ioengine=libaio --iodepth=16 --thread \
			--rw=randrw --norandommap --randseed=$round --refill_buffers --bs=96k --offset=3m \
			--size=384k --io_size=3m --output-format=terse >/tmp/load.out 2>&1
		cached=$(read_contended_stripes)
		shrink_cache
		dd if=$ARRAY of=/dev/null bs=98304 count=16 iflag=direct status=none
		expect_equal "$(read_contended_stripes)" "$cached"
	done
}

# skip_copies_while_degraded LEVEL DISKS LOST...
skip_copies_while_degraded() {
	start_array "$1" "$2" offload=auto
	echo 1 >$MD/skip_copy
	fail_disks "${@:3}"
	contend_for_stripes
	expect_kept -gt 100
	replace_disks "${@:3}"
	[[ $(gpucrypt doctor) != *skip_copy* ]]
	echo always >/sys/module/gpucrypt/parameters/offload
	expect_text 'problem: gpucrypt-raid is loaded.*skip_copy on: md0' gpucrypt doctor
	assemble_on_the_stock_kernel
}

test_a_degraded_raid5_with_skip_copy_is_right_under_auto() {
	skip_copies_while_degraded 5 7 /dev/ram2
}

test_a_degraded_raid6_with_skip_copy_is_right_under_auto() {
	skip_copies_while_degraded 6 8 /dev/ram1 /dev/ram4
}

# md then ends reads with preemption off, where dm-crypt must not be made to allocate.
test_luks_without_work_queues_reads_a_degraded_array_that_has_no_provider() {
	# shellcheck disable=SC2034
	local DISK=$ARRAY
	start
	create_array 5 7
	open_volume --perf-no_read_workqueue
	write_and_verify "$VOLUME"
	fail_disks /dev/ram0
	verify "$VOLUME"
	expect cpu_irqs_off -gt 100
	expect_served 500
}

test_luks_on_an_array_uses_both_services() {
	# shellcheck disable=SC2034
	local DISK=$ARRAY
	start_array 6 8
	format_luks luks2 --key-size 512 --sector-size 4096
	open_luks --perf-no_read_workqueue
	served_during 100 write_and_verify "$VOLUME"
	fail_disks /dev/ram0 /dev/ram5
	served_during 20 verify "$VOLUME"
	expect offloaded -ge 1000
	replace_disks /dev/ram0 /dev/ram5
	assemble_on_the_stock_kernel
	open_luks
	verify "$VOLUME"
}
