# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Sectors that go to the worker as runs, beside the stock driver. Two volumes with different keys
# are used at once, in seeded pieces, and the sector numbers of both cross 2^32.

# A cipher, its key's bytes, the sector's bytes, and a flag. Those with a colon have several keys.
# The `random` IV needs an authenticated cipher, which is not offloaded.
MODES=(
	'serpent-xts-plain 64 512' 'serpent-xts-plain64 64 512' 'twofish-xts-plain64be 32 512'
	'aes-xts-essiv:sha256 64 512' 'camellia-xts-benbi 64 512' 'aes-xts-null 32 512'
	'aes-xts-plain64 64 4096 iv_large_sectors' 'serpent-xts-plain 64 1024'
	'aes-cbc-essiv:sha256 32 2048' 'aes-cbc-plain 16 512' 'aes-cbc-eboiv 32 512'
	'aes-cbc-elephant 64 512' 'aes-cbc-tcw 64 512' 'aes-cbc-lmk 32 512' 'aes:2-xts-plain64 64 512'
)
PAIR=(/dev/mapper/one /dev/mapper/other)

# open_both CIPHER KEY_BYTES SECTOR_BYTES [FLAG...]
open_both() {
	local i key flags=("sector_size:$3" "${@:4}") first=$((2 ** 32 - 104))
	[[ $* != *iv_large_sectors* ]] || first=$((8 * 2 ** 32 - 104))
	for i in 0 1; do
		key=$(xxd -p -c 256 -s $((i * 100)) -l "$2" "$DATA")
		dmsetup create "${PAIR[i]##*/}" \
			--table "0 256 crypt $1 $key $first $DISK $((i * 256)) ${#flags[@]} ${flags[*]}"
	done
	await_gpu
}

close_both() { dmsetup remove --retry one other; }

# scatter read|write SECTOR_BYTES. One CPU submits everything, so the volumes share a queue.
scatter() { taskset 1 guest-helper scattered-io "$1" "$2" $((SEED++)) "${PAIR[@]}"; }

ciphertext() { dd if="$DISK" bs=262144 count=1 iflag=direct status=none; }

# check_mode NUMBER [FLAG...]
check_mode() {
	local words offloaded runs
	read -ra words <<<"${MODES[$1]}"
	offloaded=$(counter offloaded) runs=$(counter runs)
	echo "${MODES[$1]} ${*:2}, from seed $SEED"
	write_file "/tmp/stock$1" "$DISK"
	open_both "${words[@]}" "${@:2}"
	scatter read "${words[2]}"
	dd if=/dev/zero of="$DISK" bs=262144 count=1 oflag=direct status=none
	scatter write "${words[2]}"
	close_both
	ciphertext | cmp - "/tmp/stock$1"
	# A new transform's first requests may find no thread for their callbacks.
	expect_served $((offloaded + 262144 / words[2]))
	# Neighbouring sectors with different keys make no run.
	[[ ${words[0]} == *:2-* ]] || expect runs -gt "$runs"
}

test_runs_match_the_stock_kernel_in_every_iv_mode() {
	local i words
	SEED=1
	for i in "${!MODES[@]}"; do
		read -ra words <<<"${MODES[i]}"
		open_both "${words[@]}"
		scatter write "${words[2]}"
		close_both
		ciphertext >"/tmp/stock$i"
	done
	# Samples are then part of most runs.
	load_module verify_every=16
	start_worker
	for i in "${!MODES[@]}"; do
		check_mode "$i" no_write_workqueue same_cpu_crypt
		[[ $EFFORT != full ]] || check_mode "$i"
	done
	expect verified -gt 100
	expect mismatches -eq 0
}

test_a_bios_sectors_share_descriptors() {
	start
	open_volume --sector-size 512
	write_file "$DATA" "$VOLUME"
	expect_served 2048
	expect runs -ge 16
	expect runs -le 512
}

test_runs_in_a_full_ring_and_behind_it_are_redone_when_the_worker_dies() {
	local writer
	! has_host_worker || skip "it needs a worker of its own"
	load_module timeout_ms=60000
	start_worker --ring-depth 64
	open_volume --sector-size 512 --perf-no_write_workqueue
	kill -STOP "$WORKER"
	taskset 1 dd if="$DATA" of="$VOLUME" bs=1048576 oflag=direct status=none &
	writer=$!
	eventually is cpu_ring_full -gt 0
	stop_worker KILL
	wait $writer
	# A ring has a descriptor for each page, so this takes runs.
	expect replayed -gt 256
	read_mebibyte "$VOLUME" | cmp - "$DATA"
}
