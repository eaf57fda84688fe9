#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The measuring half of benchmarks/disk: disk-jobs.sh SECONDS MIB CIPHER SECTOR_BYTES FOLDER [guest]
# Prints "result STACK PATH PATTERN KIB DEPTH KIB_PER_S P99_US OFFLOADED CPU" for each fio run.
# With an empty FOLDER the disk is in RAM.
set -euo pipefail
seconds=$1 mebibytes=$2 layers=("$3") sector=$4 folder=$5
[[ $3 != cascade ]] || layers=(aes twofish serpent)
parameter=/sys/module/gpucrypt/parameters/offload
stats=/sys/class/misc/gpucrypt/stats

if [[ ${6-} == guest ]]; then
	modprobe gpucrypt
	gpucrypt-guest &
fi
gpucrypt wait --timeout 20
gpucrypt status | sed -n 's/.*serving, \(.*\), pid.*/worker \1/p'

declare -A stock
for cipher in "${layers[@]}"; do
	stock[$cipher]=$(gpucrypt status --json |
		sed -n "s/.*\"best_other\": \"\(xts.*[-(]${cipher}[-)].*\)\".*/\1/p")
	if [[ ! ${stock[$cipher]} ]]; then
		echo "this kernel has no $cipher" >&2
		exit 1
	fi
done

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
if [[ ! $folder ]] && modprobe --first-time brd rd_nr=1 rd_size=$((mebibytes * 1024)) 2>/dev/null; then
	undo+=("rmmod brd")
	disk=/dev/ram0
else
	image=$(mktemp --tmpdir="${folder:-/dev/shm}" gpucrypt-disk.XXXXXX)
	undo+=("rm -- ${image@Q}")
	truncate -s "${mebibytes}M" -- "$image"
	disk=$(losetup --find --show ${folder:+--direct-io=on} -- "$image")
	undo+=("losetup --detach $disk")
fi
dd if=/dev/urandom of="$disk" bs=1M count="$mebibytes" conv=fsync status=none

# measure STACK PATH 'KIB:DEPTH...' FIO_OPTION...
measure() {
	local pattern shape offloaded cpu figures
	for pattern in write read; do
		for shape in $3; do
			offloaded=$(<$stats/offloaded) cpu=$(<$stats/cpu)
			# Fields 7 and 48 are the read and the write rate, and 18 and 59 their first percentile.
			figures=$(fio --name=disk --rw=$pattern --bs="${shape%:*}k" --iodepth="${shape#*:}" \
				--time_based --runtime="$seconds" --group_reporting --percentile_list=99 \
				--output-format=terse "${@:4}" |
				awk -F';' '/^3;/ { sub(/.*=/, "", $18); sub(/.*=/, "", $59); print $7 + $48, $18 + $59 }')
			echo "result $1 $2 $pattern ${shape/:/ } $figures $(($(<$stats/offloaded) - offloaded))" \
				"$(($(<$stats/cpu) - cpu))"
		done
	done
}

# on_volume STACK PATH SECTOR_BYTES 'KIB:DEPTH...' JOBS
on_volume() {
	local cipher driver key_bytes below=$disk names=()
	[[ $2 == stock ]] || echo "$2" >$parameter
	for cipher in "${layers[@]}"; do
		driver=gpu-xts-$cipher key_bytes=64
		[[ $2 != stock ]] || driver=${stock[$cipher]}
		[[ $cipher != sm4 ]] || key_bytes=32
		names=("${work##*/}-$cipher" "${names[@]}")
		dmsetup create "${names[0]}" --table "0 $((mebibytes * 2048)) crypt capi:$driver-plain64 \
			$(od -An -tx1 -N$key_bytes /dev/urandom | tr -d ' \n') 0 $below 0 1 sector_size:$3"
		below=/dev/mapper/${names[0]}
	done
	measure "$1" "$2" "$4" --filename="$below" --direct=1 --ioengine=libaio --numjobs="$5"
	dmsetup remove --retry "${names[@]}"
}

for cipher in "${layers[@]}"; do
	undo+=("dmsetup remove --retry ${work##*/}-$cipher 2>/dev/null")
done
for path in stock auto always; do
	on_volume everyday $path "$sector" '4:1 16:1 64:1 128:2 1024:1 1024:8' 1
	on_volume deep $path 4096 '4:64 64:64' "$(nproc)"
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
	measure eCryptfs $path '4:1 64:1' --numjobs="$(nproc)" \
		--directory="$work" --size=$((mebibytes * 512 / $(nproc)))k \
		--fallocate=none --invalidate=1
done
