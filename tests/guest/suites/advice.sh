# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# The commands that `gpucrypt doctor` gives, run as it gives them.

# advice [HEADER]. With no udev to say where a header is, doctor has to be given the disk.
advice() {
	local text
	# A doctor that has crashed must not pass for one with no advice.
	text=$(gpucrypt doctor "${1:-$DISK}") || [[ $? == 1 && $text == *problem:* ]] || echo 'doctor failed'
	sed -n 's/^    \(.*cryptsetup \)/\1/p' <<<"$text"
}

# follow COMMAND: with the passphrase from a file, and a quick hash of it.
follow() {
	local quick=
	[[ $1 != *reencrypt* ]] || quick='--batch-mode --pbkdf pbkdf2 --pbkdf-force-iterations 1000'
	eval "${1/cryptsetup/cryptsetup --key-file $KEY $quick}"
}

table() { dmsetup table volume; }

# A RAM disk has 512-byte sectors on 4096-byte physical blocks.
use_ram_disk() {
	modprobe brd rd_nr=1 rd_size=$((${1:-20} << 10))
	DISK=/dev/ram0
}

# open_offloaded OPTION...: a LUKS2 volume with 512-byte sectors, which a worker has served.
open_offloaded() {
	format_luks luks2 --key-size 512 --sector-size 512 --offset 32768
	start
	open_luks "$@"
	write_file "$DATA" "$VOLUME"
	expect_served 2048
}

test_a_refresh_moves_a_mounted_volume_and_keeps_its_flags() {
	local before
	format_luks luks2 --key-size 512 --sector-size 512
	open_luks --allow-discards --perf-no_write_workqueue --perf-same_cpu_crypt --disable-keyring
	mkfs.ext4 -q -b 4096 -E nodiscard "$VOLUME" 16M
	mount "$VOLUME" /mnt
	before=$(table)
	start
	expect_text 'opened before the module loaded.*: volume' gpucrypt doctor
	follow "$(advice)"
	expect_equal "$(table)" "$before"
	gpucrypt doctor >/dev/null
	cp "$DATA" /mnt/file
	sync
	expect_tried 64
}

test_no_refresh_is_advised_for_a_plain_volume_or_a_detached_header() {
	# This header stays on the disk, and must not be taken for the volume's.
	format_luks luks2 --key-size 512
	truncate -s 16M /tmp/header
	format_luks luks2 --key-size 512 --header /tmp/header
	open_luks --header /tmp/header
	DISK=$(losetup --find --show "$DATA") NAME=plain open_volume
	start
	expect_text 'Close plain .AES, in /tmp/data., volume .AES, in /dev/vda. and open' gpucrypt doctor
	expect_equal "$(advice)" ''
}

test_larger_sectors_and_the_way_back_keep_the_files_and_the_flags() {
	local steps size=4096 first
	use_ram_disk
	open_offloaded --allow-discards
	mkfs.ext4 -qF -b 4096 "$VOLUME" >/dev/null 2>&1
	mount "$VOLUME" /mnt
	cp "$DATA" /mnt/file
	mapfile -t steps < <(advice)
	expect_equal ${#steps[@]} 4
	for first in 0 2; do
		umount /mnt
		follow "${steps[first]}"
		follow "${steps[first + 1]}"
		expect_text "sector size: +$size" cryptsetup status volume
		expect_text allow_discards table
		mount "$VOLUME" /mnt
		cmp /mnt/file "$DATA"
		size=512
	done
}

# make_xfs DEVICE SECTOR_BYTES. It makes none under 300 MB unless it believes that it is being tested.
make_xfs() { TEST_DIR=1 TEST_DEV=1 QA_CHECK_FS=1 mkfs.xfs -qfK -b size=4096 -s "size=$2" "$1" >/dev/null 2>&1; }

test_larger_sectors_are_not_advised_where_they_would_do_harm() {
	local make command
	use_ram_disk 48
	open_offloaded
	expect_equal "$(advice)" ''
	for make in "make_xfs $VOLUME 512" "mkfs.ext4 -qF -b 1024 $VOLUME 2M"; do
		$make >/dev/null
		mount "$VOLUME" /mnt
		command=$(advice | grep 'sector-size 4096 /dev/ram0')
		umount /mnt
		if follow "$command"; then fail "it ran"; fi
		expect_text 'sector size: +512' cryptsetup status volume
	done

	run_lvm vgcreate group "$VOLUME"
	run_lvm lvcreate --name inner --size 24M group
	make_xfs /dev/mapper/group-inner 4096
	mount /dev/mapper/group-inner /mnt
	expect_equal "$(advice)" ''
	shut_down

	# This disk could tear a 4096-byte sector in a power cut.
	DISK=/dev/vda
	open_offloaded
	mkfs.ext4 -qF -b 4096 "$VOLUME" 4M >/dev/null 2>&1
	mount "$VOLUME" /mnt
	expect_equal "$(advice)" ''
}

test_a_header_that_names_the_driver_can_be_changed() {
	local type cipher=serpent bits=512 sectors=()
	for type in luks1 luks2; do
		shut_down
		use_ram_disk 18
		start
		format_luks $type --cipher capi:gpu-xts-$cipher-plain64 --key-size $bits --offset 32768 \
			"${sectors[@]}"
		open_luks
		write_file "$DATA" "$VOLUME"
		cryptsetup close volume
		expect_served 2048
		expect_text "LUKS header of $DISK names" gpucrypt doctor "$DISK"
		follow "$(advice)"
		gpucrypt doctor "$DISK" >/dev/null
		stop_worker
		eventually unload_module
		open_luks
		expect_text 'sector size: +512' cryptsetup status volume
		expect_text "cipher: +$cipher-xts-plain64" cryptsetup status volume
		expect_text "keysize: +$bits" cryptsetup status volume
		read_mebibyte "$VOLUME" | cmp - "$DATA"
		cipher=twofish bits=256 sectors=(--sector-size 512)
	done
}

test_a_detached_header_that_names_the_driver_is_found_by_its_open_volume() {
	load_module
	truncate -s 16M /tmp/header
	format_luks luks2 --cipher capi:gpu-xts-aes-plain64 --key-size 512 --header /tmp/header
	open_luks --header /tmp/header
	expect_text 'problem: The LUKS header of the volume volume names' gpucrypt doctor
	expect_equal "$(advice /tmp/header)" ''
}

test_io_that_waits_for_a_suspended_device_is_named() {
	load_module
	dmsetup create lower --table "0 4096 linear $DISK 0"
	DISK=/dev/mapper/lower open_volume
	dmsetup suspend lower
	trap 'dmsetup resume lower' EXIT
	expect_text 'note: I/O on volume would wait, because lower is suspended' gpucrypt doctor
	read_mebibyte "$VOLUME" >/dev/null &
	eventually grep -q '[1-9]' /sys/block/dm-1/inflight
	expect_text 'problem: I/O on volume is stuck, because lower is suspended' gpucrypt doctor
	trap - EXIT
	dmsetup resume lower
	wait $!
}

test_doctor_repairs_no_header_and_waits_for_no_fifo() {
	local before
	load_module
	format_luks luks2 --cipher capi:gpu-xts-aes-plain64 --key-size 512
	# The second copy of the header is whole, and libcryptsetup can restore the first from it.
	dd if=/dev/zero of="$DISK" bs=512 seek=8 count=1 conv=fsync status=none
	before=$(read_mebibyte "$DISK" | md5sum)
	mkfifo /tmp/fifo
	expect_text "LUKS header of $DISK names" gpucrypt doctor /tmp/fifo "$DISK"
	expect_equal "$(gpucrypt doctor /tmp/fifo 2>&1 | grep -c fifo)" 0
	expect_equal "$(read_mebibyte "$DISK" | md5sum)" "$before"
}

test_a_backup_of_such_a_header_gets_no_command() {
	load_module
	format_luks luks2 --cipher capi:gpu-xts-aes-plain64 --key-size 512
	cryptsetup luksHeaderBackup "$DISK" --header-backup-file /tmp/backup
	dd if=/dev/zero of="$DISK" bs=65536 count=1 conv=fsync status=none
	expect_text 'do not re-encrypt it by itself' gpucrypt doctor /tmp/backup
	expect_equal "$(advice /tmp/backup)" ''
}

test_a_slow_cipher_moves_to_xts_and_back_with_its_data() {
	local commands type
	start
	use_ram_disk 4
	for type in luks1 luks2; do
		format_luks $type --cipher serpent-cbc-essiv:sha256 --key-size 256 --sector-size 512
		open_luks
		write_file "$DATA" "$VOLUME"
		expect_text 'only in XTS, which would gain' gpucrypt status
		expect_text 'Back it up.* a crash' gpucrypt doctor "$DISK"
		mapfile -t commands < <(advice)
		expect_equal "${#commands[@]}" 2
		cryptsetup close volume
		follow "${commands[0]}"
		open_luks
		[[ $(table) == *' serpent-xts-plain64 '* && -z $(advice) ]]
		read_mebibyte "$VOLUME" | cmp - "$DATA"
		(($(field volume offloaded) > 1024))
		cryptsetup close volume
		follow "${commands[1]}"
		open_luks
		[[ $(table) == *' serpent-cbc-essiv:sha256 '* ]]
		read_mebibyte "$VOLUME" | cmp - "$DATA"
		cryptsetup close volume
	done
}
