#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Runs at each boot of the Debian guest: `never`, with udev doing all the work.
# Root is on LVM on LUKS on /dev/vdc, and a data volume is on /dev/vdb.
set -eEuo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND"; gpucrypt status; journalctl -b -n 40 --no-pager' ERR
export DEBIAN_FRONTEND=noninteractive
settings=/etc/gpucrypt/volumes.conf
keys=/etc/keys
luks=(--batch-mode --pbkdf pbkdf2 --pbkdf-force-iterations 1000 --key-file "$keys/passphrase.key")

say() { echo "== $*, at $SECONDS s"; }

hex_key() { od -An -v -tx1 "$keys/$1" | tr -d ' \n'; }

in_arena() { /mnt/guest-helper search-arena "$(pidof gpucryptd)" "$(hex_key "$1")" no-such-plaintext; }

write_to() { dd if=/dev/urandom of="$1" bs=64k count=4 oflag=direct conv=notrunc status=none; }

expect_status() { [[ $(gpucrypt status "$1") =~ $2 ]]; }

stage_move_root() {
	local name
	install -D /mnt/gpucrypt.ko "/lib/modules/$(uname -r)/updates/gpucrypt.ko"
	depmod
	dpkg-deb --fsys-tarfile /mnt/build/gpucrypt-dkms_*.deb | tar -C / -x --keep-directory-symlink
	mkdir -p $keys /etc/gpucrypt
	for name in passphrase.key root new_root data layer{0,1,2}; do
		head -c 64 /dev/urandom >"$keys/$name"
	done
	cryptsetup luksFormat "${luks[@]}" --volume-key-file $keys/root --sector-size 4096 /dev/vdc
	cryptsetup luksFormat "${luks[@]}" --volume-key-file $keys/data /dev/vdb
	cryptsetup open --key-file $keys/passphrase.key /dev/vdc cryptroot
	vgcreate vg /dev/mapper/cryptroot
	lvcreate --name root --size 600M vg
	mkfs.ext4 -q /dev/vg/root

	printf '%s\n' "cryptroot /dev/vdc $keys/passphrase.key luks,initramfs" \
		"data /dev/vdb $keys/passphrase.key luks" >/etc/crypttab
	chmod 600 $keys/*
	echo "KEYFILE_PATTERN=$keys/*.key" >>/etc/cryptsetup-initramfs/conf-hook
	echo 'options gpucrypt offload=always timeout_ms=20000' >/etc/modprobe.d/local.conf
	echo 'OPTIONS="--engine emulated"' >/etc/gpucrypt/gpucryptd-0.conf
	dpkg --install /mnt/build/gpucrypt_*.deb
	update-initramfs -u
	cp /initrd.img /mnt/initrd.img
	printf '%s\n' '/ never' 'data default' >$settings

	say copying
	mount /dev/vg/root /srv
	tar -C / -c --one-file-system --anchored --exclude=./{boot,var/cache,var/lib/apt} \
		--exclude=./usr/{src,include,share,lib/gcc,lib/python3\*,bin/x86_64-\*} \
		--exclude=./usr/lib/x86_64-linux-gnu/{\*blas\*,\*.a,libicu\*} . | tar -C /srv -x
	cp -a --parents /usr/share/dbus-1 /srv
	echo '/dev/mapper/vg-root / ext4 noatime 0 0' >/srv/etc/fstab
	umount /srv
}

# Whatever was offloaded since the boot was the data volume's.
expect_root_kept_out() {
	say "$1"
	write_to /file
	write_to /dev/mapper/data
	expect_status / 'its offload is set to never.*driver gpu-xts-aes'
	[[ "$(in_arena root), $(in_arena new_root), $(in_arena data)" == 'nothing, nothing, key round-keys' ]]
	grep -q "offload=default offloaded=$(</sys/class/misc/gpucrypt/stats/offloaded) " /proc/driver/gpucrypt
}

suspend_and_resume() {
	cryptsetup luksSuspend "$1"
	cryptsetup luksResume --key-file $keys/passphrase.key "$1"
}

stage_change_root() {
	local name
	gpucrypt wait
	expect_root_kept_out 'the boot'
	cryptsetup resize --key-file $keys/passphrase.key --size 1300000 cryptroot
	expect_root_kept_out resize
	cryptsetup refresh --key-file $keys/passphrase.key cryptroot
	expect_root_kept_out refresh
	# The first brings into memory all that the second needs while root is suspended.
	suspend_and_resume data
	suspend_and_resume cryptroot
	expect_root_kept_out luksSuspend
	cryptsetup reencrypt "${luks[@]}" --volume-key-file $keys/new_root --resilience none \
		--active-name cryptroot
	cryptsetup open --test-passphrase --volume-key-file $keys/new_root /dev/vdc
	expect_root_kept_out re-encryption

	for name in vg/root "UUID=$(findmnt -no UUID /)" "UUID=$(cryptsetup luksUUID /dev/vdc)" /dev/vdc \
		/dev/disk/by-id/dm-name-vg-root cryptroot; do
		printf '%s\n' "$name never" 'data default' >$settings
		gpucrypt apply
		expect_root_kept_out "$name"
	done
	dmsetup rename cryptroot renamed
	gpucrypt apply
	expect_root_kept_out rename
	printf '%s\n' "UUID=$(findmnt -no UUID /) never" 'data default' >$settings
}

# crypt NAME DEVICE CIPHER KEY [OPTION...]
crypt() { dmsetup create "$1" "${@:5}" --table "0 4096 crypt $3-xts-plain64 $(hex_key "$4") 0 $2 0"; }

# check_cascade INNER MIDDLE TOP [LABEL]
check_cascade() {
	local below=$loop layer=0 name ciphers=(serpent twofish aes)
	say "$3"
	cp $settings /tmp/settings
	echo "$3 never" >>$settings
	gpucrypt apply
	for name in "${@:1:3}"; do
		crypt "$name" "$below" "${ciphers[layer]}" layer$layer ${4:+--uuid "$4-$name"}
		below=/dev/mapper/$name
		write_to "$below"
		[[ $(in_arena layer$layer) == nothing ]]
		layer=$((layer + 1))
	done
	[[ $(gpucrypt status "$3" | grep -c 'layer .*its offload is set to never') == 3 ]]
	dmsetup remove --retry "$3" "$2" "$1"
	cp /tmp/settings $settings
	gpucrypt apply
}

reads_of() { awk '{ print $1 }' "/sys/block/${1##*/}/stat"; }

check_private_volume() {
	local before
	echo 'ENV{DM_NAME}=="private", ENV{DM_UDEV_DISABLE_OTHER_RULES_FLAG}="1", ENV{DM_UDEV_DISABLE_DISK_RULES_FLAG}="1"' \
		>/etc/udev/rules.d/56-private.rules
	udevadm control --reload
	udevadm settle
	before=$(reads_of "$loop")
	crypt private "$loop" aes layer0
	gpucrypt apply
	expect_status private 'no I/O yet|on the CPU'
	[[ $(reads_of "$loop") == "$before" ]]
	dmsetup remove private
}

check_looking() {
	local before table
	say scrapes
	udevadm settle
	before=$(reads_of vdb)
	for _ in {1..100}; do gpucrypt status --prometheus >/dev/null; done
	gpucrypt doctor
	[[ $(reads_of vdb) == "$before" ]]

	say 'opens and closes'
	while [[ ! -e /run/done ]]; do gpucrypt status >/dev/null; done &
	table="0 4096 crypt aes-xts-plain64 $(hex_key layer0) 0 $loop 0"
	for _ in {1..100}; do
		dmsetup create brief --table "$table"
		dmsetup remove brief
	done
	touch /run/done
	wait $!
}

stage_look() {
	gpucrypt wait
	expect_root_kept_out 'the second boot'
	journalctl -b --identifier gpucrypt | grep 'cryptroot is now never'
	truncate -s 2M /run/container
	loop=$(losetup --find --show /run/container)
	check_cascade veracrypt1_0 veracrypt1_1 veracrypt1
	check_cascade vault.2 vault.1 vault CRYPT-TCPLAY
	expect_root_kept_out cascades
	check_private_volume
	check_looking
}

stage=$(</mnt/stage)
"stage_$stage"
say 'the end'
echo "passed $stage"
