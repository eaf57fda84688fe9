# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Reclaim has to go through the cipher, whose worker's own binary lies on the volume.

test_write_back_and_swap_finish_in_a_small_guest() {
	local job=(--name=buffered --directory=/mnt --size="$(by_effort 48 192)m" --bs=64k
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

	guest-helper hold-pattern $(($(awk '/^MemAvailable/ { print $2 }' /proc/meminfo) / 1024 + 16)) \
		>/tmp/holder &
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
