# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# What `never` covers, that it lasts, and that it fails closed.

# crypt NAME DEVICE CIPHER [OPTION...]: with no label, as VeraCrypt's own program makes them.
crypt() {
	head -c 64 /dev/urandom >"/tmp/key.$1"
	dmsetup create "$1" "${@:4}" \
		--table "0 4096 crypt $3-xts-plain64 $(xxd -p -c 64 "/tmp/key.$1") 0 $2 0"
}

expect_kept_out() {
	local name
	for name; do expect_equal "$name $(in_arena "$name")" "$name nothing"; done
}

expect_offloaded() {
	use "$1"
	expect_equal "$1 $(in_arena "$1")" "$1 key round-keys"
}

# Sets LOADS. A key that came and went would not be found later, but is counted.
start_counting() {
	start
	LOADS=$(counter key_loads)
}

expect_loads() { expect key_loads -eq $((LOADS + $1)); }

# check_cascade INNER MIDDLE TOP [LABEL]. Each layer has its event before the next is there.
check_cascade() {
	local below=$DISK name ciphers=(serpent twofish aes)
	write_settings "$3 never" 'data always'
	start_counting
	for name in "${@:1:3}"; do
		crypt "$name" "$below" "${ciphers[0]}" ${4:+--uuid "$4-$name"}
		tell_of "$name"
		write_file "$DATA" "/dev/mapper/$name"
		below=/dev/mapper/$name ciphers=("${ciphers[@]:1}")
	done
	expect_kept_out "${@:1:3}"
	expect_loads 0
	expect_equal "$(gpucrypt status "$1" | grep -c 'its offload is set to never')" 3
	write_settings "$3 always"
	echo auto >"$PARAMETERS/offload"
	gpucrypt apply
	write_file "$DATA" "$below"
	expect_loads 3
	write_settings
	gpucrypt set "$3" never
	expect_kept_out "${@:1:3}"
}

test_veracrypts_layers_are_one_volume() {
	check_cascade veracrypt1_0 veracrypt1_1 veracrypt1
}

test_tcplays_layers_are_one_volume() {
	check_cascade vault.2 vault.1 vault CRYPT-TCPLAY
}

# On a RAM disk: a partition, LUKS, LVM, and a file system that is mounted at /mnt.
FS_UUID=11111111-2222-3333-4444-555555555555
LUKS_UUID=aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee

make_root() {
	modprobe brd rd_nr=1 rd_size=24576 max_part=4
	printf '%s\n' n p 1 '' '' w | fdisk /dev/ram0 >/dev/null 2>&1
	cp "$KEY" /tmp/key.cryptroot
	DISK=/dev/ram0p1 format_luks luks2 --key-size 512 --uuid $LUKS_UUID --sector-size 512
	open_root
	rm -rf /dev/my-vg
	run_lvm vgcreate my-vg /dev/mapper/cryptroot
	run_lvm lvcreate --name root --size 8M my-vg
	mkfs.ext4 -qF -U $FS_UUID /dev/my-vg/root
	mount /dev/my-vg/root /mnt
}

open_root() { cryptsetup open --key-file "$KEY" --disable-keyring /dev/ram0p1 cryptroot; }

use_root() { await_gpu && cp "$DATA" /mnt/file && sync; }

start_with_links() {
	start
	make_root
	# As udev would make them.
	mkdir -p /dev/disk/by-{uuid,label,id}
	ln -sf /dev/my-vg/root /dev/disk/by-uuid/$FS_UUID
	ln -sf /dev/my-vg/root '/dev/disk/by-label/my\x20root'
	ln -sf /dev/ram0p1 /dev/disk/by-id/ram-part1
	trap 'rm -r /dev/disk' EXIT
}

test_each_name_for_root_reaches_the_volume_below_it() {
	local name
	start_with_links
	open_at data 0
	for name in /mnt /mnt/ my-vg/root /dev/my-vg/root /dev/mapper/my--vg-root "UUID=$FS_UUID" \
		'LABEL="my root"' "UUID=${LUKS_UUID^^}" /dev/ram0p1 ram0p1 /dev/ram0 \
		/dev/disk/by-id/ram-part1 "$(readlink -f /dev/mapper/cryptroot)"; do
		write_settings "$name never"
		gpucrypt apply 2>/dev/null
		expect_equal "$name $(grep -c offload=never /proc/driver/gpucrypt)" "$name 1"
	done
	use_root
	expect_kept_out cryptroot
	expect_offloaded data
}

test_set_and_status_take_those_names_too() {
	local name
	start_with_links
	for name in /mnt my-vg/root "UUID=$FS_UUID" /dev/ram0p1; do
		expect_field "$name" name cryptroot
		use_root
		expect_equal "$(in_arena cryptroot)" 'key round-keys'
		gpucrypt set "$name" never
		use_root
		expect_kept_out cryptroot
		gpucrypt set "$name" default
	done
}

test_root_stays_out_through_each_change_beside_an_offloaded_volume() {
	local step
	make_root
	umount /mnt
	run_lvm vgchange --activate n my-vg
	cryptsetup close cryptroot
	write_settings '/mnt never'
	echo '/dev/mapper/my--vg-root /mnt ext4 defaults 0 0' >/etc/fstab
	start_counting
	# Until the logical volume is there, any volume with LVM on it may be the one.
	open_root
	tell_of cryptroot
	expect_text "cryptroot: on the CPU, because '/mnt never' .* is not there yet" gpucrypt status
	run_lvm vgchange --activate y my-vg
	tell_of my--vg-root
	mount /dev/my-vg/root /mnt
	open_at data 0
	tell_of data
	expect_offloaded data
	for step in 'resize --size 40000' refresh luksSuspend 'reencrypt --batch-mode
		--pbkdf pbkdf2 --pbkdf-force-iterations 1000 --volume-key-file /tmp/key.new --active-name'; do
		head -c 64 /dev/urandom >/tmp/key.new
		# shellcheck disable=SC2086
		cryptsetup --key-file "$KEY" $step cryptroot
		[[ $step != luksSuspend ]] || cryptsetup luksResume --key-file "$KEY" cryptroot
		use_root
		tell_of cryptroot
		use_root
		expect_field /mnt setting never
		expect_kept_out cryptroot new
	done
	expect_loads 1
}

test_a_container_file_takes_the_volume_that_holds_it_along() {
	start
	NAME=home open_volume
	cp "$KEY" /tmp/key.home
	mkfs.ext4 -qF /dev/mapper/home 16M
	mount /dev/mapper/home /mnt
	truncate -s 4M /mnt/vault.img
	DISK=/mnt/vault.img open_at vault 0
	gpucrypt apply
	expect_offloaded vault
	(cd /mnt && gpucrypt set ./vault.img never)
	use vault
	sync
	expect_kept_out vault home
	cryptsetup close vault
}

test_a_closed_container_takes_it_along_from_the_start() {
	local line
	open_at home 0
	mkfs.ext4 -qF -U $FS_UUID /dev/mapper/home
	mount /dev/mapper/home /mnt
	truncate -s 4M /mnt/vault.img
	umount /mnt
	echo "UUID=$FS_UUID /mnt ext4 defaults 0 0" >/etc/fstab
	echo 'vault /mnt/vault.img none noauto' >/etc/crypttab
	write_settings 'vault never'
	start_counting
	reload home
	tell_of home
	mount /dev/mapper/home /mnt
	for line in vault /mnt/vault.img; do
		write_settings "$line never" 'home always'
		gpucrypt apply
		use_root
		expect_field home setting never
		: >/etc/crypttab
	done
	expect_loads 0
}

test_a_vacant_mount_point_may_get_any_volume_next() {
	local name
	start_counting
	write_settings '/mnt never'
	for name in first:0 second:2; do
		open_at "${name%:*}" "${name#*:}"
		name=${name%:*}
		tell_of "$name"
		mkfs.ext4 -qF "/dev/mapper/$name"
		mount "/dev/mapper/$name" /mnt
		use_root
		gpucrypt apply
		expect_field "$name" setting never
		umount /mnt
	done
	expect_loads 0
}

test_a_volume_with_opal_answers_to_its_uuid() {
	start
	crypt drive "$DISK" aes --uuid "CRYPT-LUKS2-OPAL-${LUKS_UUID//-/}-drive"
	write_settings "UUID=$LUKS_UUID never" 'drive always'
	gpucrypt apply
	use drive
	expect_kept_out drive
}

test_a_misspelt_line_holds_volumes_without_one_and_is_named() {
	local why="'crpytroot never' .* matches nothing .*did you mean 'cryptroot'"
	start_counting
	open_at cryptroot 0
	open_at data 2
	write_settings 'crpytroot never' 'data always' '* always'
	expect_text "$why" gpucrypt apply
	expect_text "cryptroot: on the CPU, because $why" gpucrypt status
	expect_text "problem: .*$why" gpucrypt doctor
	gpucrypt set cryptroot default
	use cryptroot
	expect_kept_out cryptroot
	expect_offloaded data
	expect_loads 1
	# Now it is a volume that is closed, and no mistake.
	echo 'crpytroot /dev/sdz none luks' >/etc/crypttab
	gpucrypt apply
	expect_offloaded cryptroot
}

test_a_file_system_in_fstab_is_known_as_its_volume_opens() {
	open_at home 0
	mkfs.ext4 -qF -U $FS_UUID /dev/mapper/home
	open_at data 2
	mkfs.ext4 -qF /dev/mapper/data
	write_settings '/home never'
	echo "UUID=$FS_UUID /home ext4 noauto 0 0" >/etc/fstab
	cryptsetup close home
	start_counting
	reload data
	tell_of data
	expect_offloaded data
	KEY=/tmp/key.home NAME=any open_volume --size 4096
	tell_of any
	use any
	expect_field any setting never
	expect_kept_out home
	expect_loads 1
}

test_a_file_that_cannot_be_read_holds_everything() {
	start
	open_at data 0
	write_settings 'data always'
	gpucrypt apply
	expect_offloaded data
	ln -sf /no/such/file "$SETTINGS"
	expect_text 'cannot be read.*every volume stays on the CPU' gpucrypt apply
	use data
	expect_kept_out data
	expect_text 'data: on the CPU, because of .*cannot be read' gpucrypt status
	expect_refusal 1 'cannot be read' gpucrypt set data always
}

test_never_by_hand_lasts_until_it_is_lifted_by_hand() {
	start_counting
	open_at data 0
	gpucrypt set data never
	cryptsetup resize --size 8192 data
	use data
	tell_of data
	expect_field data setting never
	reload data
	use data
	dmsetup rename data other
	gpucrypt apply
	use other
	expect_field other setting never
	expect_loads 0
	gpucrypt set other default
	state_is hold 0
	dmsetup rename other data
	expect_offloaded data
}

test_a_line_keeps_its_volume_through_a_rename_and_refuses_set() {
	write_settings 'data never' 'other always'
	start_counting
	open_at data 0
	tell_of data
	expect_refusal 1 "volumes.conf says 'data never'" gpucrypt set data always
	dmsetup rename data other
	reload other
	tell_of other
	gpucrypt apply
	expect_refusal 1 "volumes.conf says 'data never'" gpucrypt set other default
	use other
	expect_kept_out data
	expect_loads 0
}

test_a_refresh_beside_apply_gives_no_transform_to_the_wrong_volume() {
	open_at low 0
	DISK=/dev/mapper/low NAME=top open_volume
	start
	for _ in $(seq "$(by_effort 15 100)"); do reload low; done &
	while kill -0 $! 2>/dev/null; do gpucrypt apply 2>/dev/null || true; done
	gpucrypt apply
	expect_field top uses_gpucrypt false
	expect_field low uses_gpucrypt true
}

test_the_parameter_and_the_hold_erase_too() {
	start
	open_at data 0
	expect_offloaded data
	echo never >"$PARAMETERS/offload"
	expect_kept_out data
	echo always >"$PARAMETERS/offload"
	expect_offloaded data
	echo 1 >"$MODULE/hold"
	expect_kept_out data
	expect resets -eq 2
}
