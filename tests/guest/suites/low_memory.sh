# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# A guest with little memory.

# Swapping through an emulated engine takes minutes, even in the short form.
PATIENCE=$((5 * PATIENCE))

memory_kib() { awk -v name="$1:" '$1 == name { print $2 }' /proc/meminfo; }

# A ring of this depth takes a little over 16 MiB.
test_an_arena_larger_than_the_spare_memory_is_refused() {
	local rings
	load_module
	for rings in $(($(memory_kib MemAvailable) >> 14)) $((($(memory_kib MemAvailable) >> 14) + 1)) 64; do
		expect_refusal 1 'can spare.*lower --rings' \
			gpucryptd --engine emulated --rings $rings --ring-depth 4096
	done
	start_worker --rings 1 --ring-depth 4096
	open_volume
	start_load
	finish_load
}

# Given an arena that has been used, it pauses during its start, which lets us look.
test_a_worker_that_is_starting_is_the_first_to_be_killed_for_memory() {
	truncate -s 1M /dev/shm/arena
	chmod 600 /dev/shm/arena
	gpucryptd --engine emulated --guest-socket /tmp/link --guest-arena /dev/shm/arena &
	local score=0 scores=
	while ((score != -1000)); do
		read -r score </proc/$!/oom_score_adj
		[[ $scores == *" $score" ]] || scores+=" $score"
	done
	[[ $scores == *' 1000 -1000' ]] || fail "its scores were$scores"
	rm /dev/shm/arena
}

test_a_refused_guest_arena_does_not_block_the_next_start() {
	local worker=(gpucryptd --engine emulated --guest-socket /tmp/link2 --guest-arena /mnt/arena)
	mount -t tmpfs -o size=10m,mode=700 small /mnt
	expect_refusal 1 'no room for 32 MiB' "${worker[@]}"
	expect_refusal 1 'can spare' "${worker[@]}" --rings 64 --ring-depth 4096
	[[ ! -e /mnt/arena ]]
	# The unit makes an empty file beforehand.
	touch /mnt/arena
	chmod 600 /mnt/arena
	expect_refusal 1 'no room' "${worker[@]}" --rings 4
	[[ -e /mnt/arena && ! -s /mnt/arena ]]
	mount -o remount,size=40m /mnt
	"${worker[@]}" &
	eventually test -S /tmp/link2
}

# Reclaim has to go through the cipher, whose worker's own binary lies on the volume.
test_write_back_and_swap_finish_in_a_small_guest() {
	local job=(--name=buffered --directory=/mnt --size="$(by_effort "$(by_kernel 48 16)" 192)m" --bs=64k
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 --output-format=terse)
	load_module
	open_volume --size $((256 << 11))
	NAME=swap open_volume --offset $((256 << 11))
	mkswap /dev/mapper/swap >/dev/null
	swapon /dev/mapper/swap
	mkfs.ext4 -q "$VOLUME"
	mount "$VOLUME" /mnt
	cp /usr/bin/gpucryptd /mnt
	PATH=/mnt:$PATH start_worker

	guest-helper hold-pattern $(($(memory_kib MemAvailable) / 1024 + 48)) >/tmp/holder &
	local holder=$!
	fio "${job[@]}" --rw=write --end_fsync=1 >/dev/null
	eventually grep -q filled /tmp/holder
	kill $holder
	wait $holder
	(($(awk '/^pswpout/ { print $2 }' /proc/vmstat) > 4000))
	(($(awk '/^pswpin/ { print $2 }' /proc/vmstat) > 1000))
	expect offloaded -gt 10000
	echo "offloaded $(counter offloaded), replayed $(counter replayed)"
	swapoff /dev/mapper/swap
	shut_down

	open_volume --size $((256 << 11))
	mount "$VOLUME" /mnt
	fio "${job[@]}" --rw=read >/dev/null
}
