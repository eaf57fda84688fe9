#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The measuring half of benchmarks/disk: disk-jobs.sh SECONDS MIB CIPHER [guest]
# Prints "result STACK PATH PATTERN KIB KIB_PER_S OFFLOADED CPU" for each fio run.
set -euo pipefail
seconds=$1 mebibytes=$2 cipher=$3
parameter=/sys/module/gpucrypt/parameters/offload
stats=/sys/class/misc/gpucrypt/stats

if [[ ${4-} == guest ]]; then
	modprobe gpucrypt
	gpucrypt-guest &
fi
gpucrypt wait --timeout 20
gpucrypt status | sed -n 's/.*serving, \(.*\), pid.*/worker \1/p'

stock=$(gpucrypt status --json | sed -n "s/.*\"best_other\": \"\(xts.*[-(]${cipher}[-)].*\)\".*/\1/p")
if [[ ! $stock ]]; then
	echo "this kernel has no $cipher" >&2
	exit 1
fi
key_bytes=64
[[ $cipher != sm4 ]] || key_bytes=32

undo=()
clean_up() {
	local i
	for ((i = ${#undo[@]} - 1; i >= 0; i--)); do eval "${undo[i]}" || true; done
}
trap clean_up EXIT
trap 'exit 130' INT TERM

undo+=("echo $(<$parameter) >$parameter")
work=$(mktemp -d /tmp/gpucrypt-disk.XXXXXX)
undo+=("rmdir $work")
# RAM disks that exist already may be someone's.
if modprobe --first-time brd rd_nr=1 rd_size=$((mebibytes * 1024)) 2>/dev/null; then
	undo+=("rmmod brd")
	disk=/dev/ram0
else
	image=$(mktemp /dev/shm/gpucrypt-disk.XXXXXX)
	undo+=("rm $image")
	truncate -s "${mebibytes}M" "$image"
	disk=$(losetup --find --show "$image")
	undo+=("losetup --detach $disk")
fi
dd if=/dev/zero of="$disk" bs=1M count="$mebibytes" status=none

# measure STACK PATH FIO_OPTION...
measure() {
	local pattern size offloaded cpu speed
	for pattern in write read; do
		for size in 4 16 64; do
			offloaded=$(<$stats/offloaded) cpu=$(<$stats/cpu)
			# Fields 7 and 48 are the read and the write rate.
			speed=$(fio --name=disk --rw=$pattern --bs=${size}k --time_based \
				--runtime="$seconds" --numjobs="$(nproc)" --group_reporting \
				--output-format=terse "${@:3}" | awk -F';' '/^3;/ { print $7 + $48 }')
			echo "result $1 $2 $pattern $size $speed $(($(<$stats/offloaded) - offloaded))" \
				"$(($(<$stats/cpu) - cpu))"
		done
	done
}

volume=${work##*/}
undo+=("dmsetup remove --retry $volume 2>/dev/null")
for path in stock auto always; do
	driver=gpu-xts-$cipher
	if [[ $path == stock ]]; then driver=$stock; else echo $path >$parameter; fi
	dmsetup create "$volume" --table "0 $((mebibytes * 2048)) crypt capi:$driver-plain64 \
		$(od -An -tx1 -N$key_bytes /dev/urandom | tr -d ' \n') 0 $disk 0 1 sector_size:4096"
	measure dm-crypt $path --filename="/dev/mapper/$volume" --direct=1 --ioengine=libaio \
		--iodepth=64
	dmsetup remove --retry "$volume"
done

if ! modprobe ecryptfs || ! command -v ecryptfs-add-passphrase >/dev/null; then
	echo "eCryptfs was skipped: it needs its module and ecryptfs-utils" >&2
	exit 0
fi
mkfs.ext4 -qF "$disk"
mount "$disk" "$work"
undo+=("umount $work")
signature=$(od -An -tx1 -N16 /dev/urandom | tr -d ' ' | ecryptfs-add-passphrase |
	sed -n 's/.*\[\(.*\)\].*/\1/p')
undo+=("keyctl unlink $(keyctl search @u user "$signature") @u >/dev/null")
# The kernel looks in the session's keyring, which under systemd need not lead to the user's.
keyctl session - sh -c 'keyctl link @u @s && exec "$@"' sh mount -i -t ecryptfs "$work" "$work" \
	-o "ecryptfs_sig=$signature,ecryptfs_cipher=aes,ecryptfs_key_bytes=32"
undo+=("umount -i $work")
for path in stock auto always; do
	# eCryptfs cannot name a driver, and with "never" ours only calls the stock one.
	echo "${path/stock/never}" >$parameter
	measure eCryptfs $path --directory="$work" --size=$((mebibytes * 512 / $(nproc)))k \
		--fallocate=none --invalidate=1
done
