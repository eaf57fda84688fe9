#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The demo, inside the guest.
set -euo pipefail
stats=/sys/class/misc/gpucrypt/stats

step() { printf '\n== %s\n' "$*"; }

open_all() {
	local signature
	cryptsetup open --key-file /tmp/key /dev/vda volume
	signature=$(echo demo | ecryptfs-add-passphrase | sed -n 's/.*\[\(.*\)\].*/\1/p')
	mount /dev/ram0 /mnt
	mount -i -t ecryptfs /mnt /mnt \
		-o "ecryptfs_sig=$signature,ecryptfs_cipher=aes,ecryptfs_key_bytes=32"
}

close_all() {
	umount -i /mnt
	umount /mnt
	cryptsetup close volume
}

# verify PATTERN: fio writes and checks, or only checks, a region for each block size.
verify() {
	local size common=(--name=demo --rw="$1" --verify=crc32c --verify_fatal=1
		--verify_state_save=0 --output=/dev/null)
	for size in 4 16 64; do
		fio "${common[@]}" --bs=${size}k --size=4m --filename=/dev/mapper/volume \
			--offset=${size}m --direct=1 --ioengine=libaio --iodepth=32
		echo "LUKS2,    $size KiB blocks: verified"
		fio "${common[@]}" --bs=${size}k --size=1m --filename=/mnt/file$size --fallocate=none
		echo "eCryptfs, $size KiB blocks: verified"
	done
}

step "Loading the module, and attaching the host's worker"
modprobe -a brd ecryptfs
modprobe gpucrypt offload=always
gpucrypt-guest &
agent=$!
gpucrypt wait

step "Writing and verifying, through gpucrypt"
head -c 32 /dev/urandom >/tmp/key
cryptsetup luksFormat --batch-mode --type luks2 --sector-size 4096 --key-file /tmp/key \
	--pbkdf pbkdf2 --pbkdf-force-iterations 1000 /dev/vda
mkfs.ext4 -q /dev/ram0
open_all
verify randwrite
close_all
status=$(gpucrypt status)
offloaded=$(<$stats/offloaded) replayed=$(<$stats/replayed)

step "Reading it back, with the module unloaded"
kill $agent
wait $agent
rmmod gpucrypt
open_all
verify read
close_all

step "What the worker served"
echo "$status"
# Three regions of 1024 sectors, written and read, and three files of 256 extents.
if ((offloaded < 3 * (2 * 1024 + 256) || replayed != 0)); then
	echo "The demo FAILED: the CPU did work that was meant for the worker." >&2
	exit 1
fi
printf '\nThe demo passed.\n'
