#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The demo, inside the guest.
set -euo pipefail
stats=/sys/class/misc/gpucrypt/stats

step() { printf '\n== %s\n' "$*"; }

open_all() {
	local signature
	cryptsetup open --key-file /tmp/key /dev/vda volume
	cryptsetup open --key-file /tmp/key /dev/ram1 serpent
	signature=$(echo demo | ecryptfs-add-passphrase | sed -n 's/.*\[\(.*\)\].*/\1/p')
	mount /dev/ram0 /mnt
	mount -i -t ecryptfs /mnt /mnt \
		-o "ecryptfs_sig=$signature,ecryptfs_cipher=aes,ecryptfs_key_bytes=32"
}

close_all() {
	umount -i /mnt
	umount /mnt
	cryptsetup close volume
	cryptsetup close serpent
}

# verify PATTERN: fio writes and checks, or only checks, a region for each block size.
verify() {
	local size common=(--name=demo --rw="$1" --verify=crc32c --verify_fatal=1
		--verify_state_save=0 --output=/dev/null)
	for size in 4 16 64; do
		fio "${common[@]}" --bs=${size}k --size=4m --filename=/dev/mapper/volume \
			--offset=${size}m --direct=1 --ioengine=libaio --iodepth=32
		echo "LUKS2 with AES,     $size KiB blocks: verified"
		fio "${common[@]}" --bs=${size}k --size=1m --filename=/dev/mapper/serpent \
			--offset=$((size * 256))k --direct=1 --ioengine=libaio --iodepth=32
		echo "LUKS2 with Serpent, $size KiB blocks: verified"
		fio "${common[@]}" --bs=${size}k --size=1m --filename=/mnt/file$size --fallocate=none
		echo "eCryptfs,           $size KiB blocks: verified"
	done
}

step "Loading the module, and attaching the host's worker"
modprobe brd rd_nr=2 rd_size=65536
modprobe ecryptfs
modprobe gpucrypt offload=always
gpucrypt-guest &
agent=$!
gpucrypt wait

step "Writing and verifying, through gpucrypt"
head -c 32 /dev/urandom >/tmp/key
format=(cryptsetup luksFormat --batch-mode --type luks2 --sector-size 4096 --key-file /tmp/key
	--pbkdf pbkdf2 --pbkdf-force-iterations 1000)
"${format[@]}" /dev/vda
"${format[@]}" --cipher serpent-xts-plain64 /dev/ram1
mkfs.ext4 -q /dev/ram0
open_all
verify randwrite
status=$(gpucrypt status)
close_all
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
# For each block size: 1024 and 256 sectors, written and read, and a file of 256 extents.
# The CPU does a volume's first requests, and those that find every ring in use.
if ((offloaded < 3 * (2 * (1024 + 256) + 256) * 9 / 10 || replayed != 0)); then
	echo "The demo FAILED: the CPU did work that was meant for the worker." >&2
	exit 1
fi
printf '\nThe demo passed.\n'
