#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Runs at each boot of the Debian guest: an upgrade from the last release, and keeping it out.
set -eEuo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND"; gpucrypt status; journalctl -b -n 40 --no-pager' ERR
export DEBIAN_FRONTEND=noninteractive
load=(--name=load --filename=/dev/mapper/data --size=4m --bs=16k --direct=1 --ioengine=libaio
	--iodepth=16 --serialize_overlap=1 --verify=crc32c --verify_fatal=1
	--verify_state_save=0 --output-format=terse)

manual() { bash -ex "/mnt/manual/$1"; }

expect_setting() { [[ $(gpucrypt status --json "$1") == *"\"setting\": \"$2\""* ]]; }

expect_settings() {
	expect_setting data always
	expect_setting secret never
	expect_setting other auto
}

open_volumes() { systemctl start systemd-cryptsetup@{data,secret,other}; }

stage_upgrade() {
	local device fio
	mkdir -p /etc/gpucrypt
	echo 'OPTIONS="--engine emulated"' >/etc/gpucrypt/gpucryptd-0.conf
	apt-get install --yes /mnt/released/*.deb
	printf y >/etc/data.key
	truncate -s 20M /var/{secret,other}.img
	for device in /dev/vdb /var/{secret,other}.img; do
		cryptsetup luksFormat --batch-mode --pbkdf pbkdf2 --pbkdf-force-iterations 1000 \
			--key-file /etc/data.key --cipher serpent-xts-plain64 "$device"
	done
	printf '%s /etc/data.key luks\n' 'data /dev/vdb' 'secret /var/secret.img' \
		'other /var/other.img' >/etc/crypttab
	printf '%s\n' '/dev/mapper/data = Always # fast' '* auto' \
		"UUID=$(cryptsetup luksUUID /var/secret.img) never" >/etc/gpucrypt/volumes.conf
	cp /etc/gpucrypt/volumes.conf /root
	systemctl daemon-reload
	systemctl restart gpucrypt.target
	gpucrypt wait
	open_volumes
	expect_settings
	fio "${load[@]}" --rw=write >/dev/null
	(($(</sys/class/misc/gpucrypt/stats/offloaded) > 0))

	fio "${load[@]}" --rw=randwrite --verify_backlog=64 --time_based --runtime=2h --rate_iops=5 >/tmp/fio &
	fio=$!
	apt-get install --yes /mnt/build/gpucrypt{,-dkms}_*.deb
	expect_settings
	[[ $(gpucrypt) == *'Serpent, in /var/secret.img'* ]]
	[[ $(gpucrypt doctor || true) == *'Install one release of both, and reboot'* ]]
	kill $fio
	wait $fio || true
	[[ $(grep '^3;' /tmp/fio | cut -d';' -f5) == 0 ]]
}

stage_upgraded() {
	gpucrypt wait
	open_volumes
	cmp /root/volumes.conf /etc/gpucrypt/volumes.conf
	expect_settings
	fio "${load[@]}" --rw=read >/dev/null
	(($(</sys/class/misc/gpucrypt/stats/offloaded) > 0))
	manual keeping-it-out
}

stage_kept_out() {
	open_volumes
	fio "${load[@]}" --rw=read >/dev/null
	[[ ! -e /sys/module/gpucrypt && $(systemctl show --value --property ActiveState gpucryptd@0) == inactive ]]
	[[ $(gpucrypt doctor || true) == *'The module is kept out'* ]]
}

stage=$(</mnt/stage)
"stage_$stage"
cp /initrd.img /mnt/initrd.img
echo "passed $stage"
