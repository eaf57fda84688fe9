#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Runs at each boot of the Debian guest. `manual NAME` runs the example under that heading.
set -eEuo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND"; journalctl -b -n 40 --no-pager' ERR
export DEBIAN_FRONTEND=noninteractive HOME=/root
stats=/sys/class/misc/gpucrypt/stats
load=(--name=load --filename=/srv/data/file --size=8m --bs=16k --direct=1 --ioengine=libaio
	--iodepth=16 --verify=crc32c --verify_fatal=1 --verify_state_save=0 --output-format=terse)
ln -s vdb /dev/sdX
cd /mnt

# "y" is the answer to every question, and the passphrase.
manual() {
	echo "== $1, at $SECONDS s"
	bash -ex "/mnt/manual/$1" < <(trap - ERR && yes 2>/dev/null)
}

expect_offload() {
	local before
	before=$(<$stats/offloaded)
	timeout 120 sh -c "until [ \$(cat $stats/offloaded) -gt $((before + 100)) ]; do sleep 1; done"
}

stage_install() {
	manual debian
	dkms status | grep 'gpucrypt.*installed'
	manual options
	manual checking-it
	manual parameters
	manual dm-crypt-and-luks
	manual volumes-that-are-already-open
	printf y >/etc/data.key
	chmod 600 /etc/data.key
	mkdir /srv/data
	echo 'data /dev/vdb /etc/data.key luks' >>/etc/crypttab
	echo '/dev/mapper/data /srv/data ext4 defaults 0 0' >>/etc/fstab
}

check_host_worker() {
	gpucrypt wait --workers 2
	systemctl is-active gpucrypt-guest
	systemctl stop gpucrypt-guest
}

check_worker_for_guests() {
	local pid
	useradd --system libvirt-qemu
	echo 'OPTIONS="--engine emulated"' | tee /etc/gpucrypt/guest-vm{1,2}.conf
	manual on-the-host
	systemctl start gpucryptd-guest@vm2
	pid=$(systemctl show --value --property MainPID gpucryptd-guest@vm1)
	[[ -S /run/gpucrypt/vm1/link && $(stat -c '%s %U' /dev/shm/gpucrypt-vm1) == '33554432 libvirt-qemu' ]]
	[[ $(ls "/proc/$pid/root/dev/shm") == gpucrypt-vm1 && $(ls "/proc/$pid/root/run/gpucrypt") == vm1 ]]
	systemctl disable --now gpucryptd-guest@vm{1,2}
}

check_other_users() (
	cd /tmp
	head -c 300000 /dev/urandom >plain
	manual kcapi-enc
	# Its passphrase must come from a terminal, and script lasts as long as its input.
	timeout 120 sh -c 'until sleep 2 && [ -e mounted ]; do echo y; done' |
		script -qec 'bash -ex /mnt/manual/ecryptfs && touch mounted' /dev/null
	manual counters
)

check_idle_worker_sleeps() {
	local status before
	status=/proc/$(systemctl show --value --property MainPID gpucryptd@0)/status
	sync
	sleep 8
	before=$(grep ctxt_switches "$status")
	sleep 3
	[[ $(grep ctxt_switches "$status") == "$before" ]]
	[[ $(journalctl -b --unit 'gpucryptd*') != *'running without'* ]]
}

expect_ciphers_in_the_initramfs() {
	local name contents
	contents=$(lsinitramfs /initrd.img)
	for name in serpent twofish camellia; do
		[[ $contents == *"/${name}_generic.ko"* ]]
		grep -q "/$name.*avx" <<<"$contents"
		grep -q "^driver *: gpu-xts-$name" /proc/crypto
	done
}

stage_operate() {
	local fio old_worker
	# The module loaded in the initramfs.
	[[ $(dmesg | grep -m 1 -E 'gpucrypt|systemd\[1\]') == *gpucrypt* ]]
	expect_ciphers_in_the_initramfs
	check_host_worker
	gpucrypt doctor
	check_idle_worker_sleeps
	check_worker_for_guests
	check_other_users

	fio "${load[@]}" --rw=write >/dev/null
	fio "${load[@]}" --rw=randwrite --verify_backlog=64 --time_based --runtime=2h \
		--rate_iops=50 >/tmp/fio &
	fio=$!
	expect_offload
	systemctl restart gpucryptd@0
	expect_offload
	manual several-gpus
	systemctl disable --now gpucryptd@1
	expect_offload

	old_worker=$(pidof gpucryptd)
	apt-get install --yes ./newer/*.deb
	gpucrypt wait
	[[ $(pidof gpucryptd) != "$old_worker" ]]
	expect_offload
	manual upgrading-and-removing
	[[ ! $(pidof gpucryptd || true) && ! -e /etc/gpucrypt/gpucryptd.conf ]]
	kill $fio
	wait $fio || true
	[[ $(grep '^3;' /tmp/fio | cut -d';' -f5) == 0 ]]
}

stage_read_without() {
	[[ ! -e /sys/module/gpucrypt ]]
	fio "${load[@]}" --rw=read >/dev/null
	umount /srv/data
	manual a-header-that-names-the-driver
}

stage=$(</mnt/stage)
"stage_$stage"
cp /initrd.img /mnt/initrd.img
echo "passed $stage"
