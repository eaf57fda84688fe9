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
	expect_equal "$(gpucrypt status "$1" | grep -c 'layer .*its offload is set to never')" 3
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
		write_settings "$name never" 'data default'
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
	write_settings '/mnt never' 'data default'
	echo '/dev/mapper/my--vg-root /mnt ext4 defaults 0 0' >/etc/fstab
	start_counting
	open_root
	tell_of cryptroot
	expect_text "cryptroot: on the CPU, because '/mnt never' .*line 1. can come to cover" gpucrypt status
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

test_a_closed_container_takes_it_along_too() {
	local line
	start
	open_at home 0
	mkfs.ext4 -qF /dev/mapper/home
	mount /dev/mapper/home /mnt
	truncate -s 4M /mnt/vault.img
	echo 'vault /mnt/vault.img none noauto' >/etc/crypttab
	for line in vault /mnt/vault.img; do
		forget_claims
		write_settings "$line never" 'home always'
		gpucrypt apply
		expect_text "For home, 'home always' .*line 2. is overridden by '$line never' .*line 1" \
			gpucrypt doctor
		LOADS=$(counter key_loads)
		use_root
		expect_field home setting never
		expect_kept_out home
		expect_loads 0
		: >/etc/crypttab
	done
}

test_a_never_on_a_volume_leaves_the_others_alone_while_it_is_closed() {
	local name
	start
	modprobe brd rd_nr=1 rd_size=4096
	truncate -s 2M /tmp/private.hc
	open_at films 0
	for name in /tmp/private.hc /dev/ram0 ram0; do
		write_settings "$name never"
		expect_equal "$name $(gpucrypt apply 2>&1)" "$name "
		expect_field films setting default
	done
	crypt data /dev/ram0 serpent --uuid "CRYPT-LUKS2-${LUKS_UUID//-/}-data"
	write_settings 'data never' "UUID=$LUKS_UUID never"
	tell_of data
	expect_text "data: on the CPU, .* never by 'UUID=${LUKS_UUID//-/} never' .*line 2" gpucrypt status
	dmsetup remove data
	gpucrypt apply --new --closed
	expect_offloaded films
	# As after a reboot.
	rm -r /run/gpucrypt-volumes
	gpucrypt apply --new
	expect_offloaded films
	forget_claims
	gpucrypt apply --new
	expect_field films setting unset
}

test_a_disk_that_joins_an_array_under_a_never_stays_out() {
	local how
	modprobe -a raid456 brd
	start
	crypt a /dev/ram0 aes
	crypt b /dev/ram1 aes
	mdadm --create -q --run /dev/md0 --level 5 --metadata 1.2 --chunk 64 -n 3 /dev/mapper/{a,b} missing
	mkfs.ext4 -qF -U $FS_UUID -O ^has_journal /dev/md0
	mount /dev/md0 /mnt
	open_at data 0
	for how in 'set /mnt never' apply; do
		write_settings '* always' 'data always'
		[[ $how != apply ]] || write_settings '* always' 'data always' '/mnt never'
		# shellcheck disable=SC2086
		gpucrypt $how
		crypt c /dev/ram2 aes
		tell_of c
		use c
		expect_kept_out a b c
		expect_text "c: on the CPU, because '.*/mnt never'.* can come to cover" gpucrypt status
		expect_offloaded data
		[[ $how == apply ]] || { dmsetup remove c && gpucrypt set /mnt default; }
	done
	mdadm -q /dev/md0 --add /dev/mapper/c
	mdadm --wait /dev/md0 || true
	expect_kept_out c
	umount /mnt
	remove_array
}

test_contents_that_are_nowhere_keep_every_volume_out() {
	local name
	start_counting
	open_at data 0
	for name in /mnt /media/veracrypt1 "UUID=$FS_UUID" LABEL=photos vg/lv /dev/vg/lv; do
		write_settings "$name never" 'data always'
		expect_text 'No volume is offloaded.*name the volume or its container' gpucrypt apply
		expect_field data setting unset
	done
	expect_refusal 1 "because of '/dev/vg/lv never'" gpucrypt set data always
	use data
	expect_loads 0
	echo '/dev/vg/lv /srv ext4 noauto 0 0' >/etc/fstab
	gpucrypt apply
	expect_offloaded data
}

test_a_never_erases_even_if_nothing_can_be_saved() {
	start
	open_at data 0
	open_at other 2
	write_settings 'other never'
	gpucrypt apply
	expect_offloaded data
	mount --bind -o ro /run/gpucrypt-volumes /run/gpucrypt-volumes
	trap 'umount /run/gpucrypt-volumes' EXIT
	write_settings 'other never' 'data never'
	expect_text 'cannot write /run/gpucrypt-volumes/claims' gpucrypt apply
	expect_kept_out data
	use data
	expect_kept_out data
	trap - EXIT
	umount /run/gpucrypt-volumes
}

test_a_vacant_mount_point_may_get_any_volume_next() {
	local name
	start_counting
	write_settings '/mnt never' 'first always' 'second always'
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
	local why="'crpytroot never' .* matches nothing; did you mean 'cryptroot'"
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
	write_settings '/home never' 'data default'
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

# It has a setting that allows the GPU, and only its contents can show that the new line names it.
test_reading_a_volumes_label_does_not_send_its_key() {
	open_at data 0 --sector-size 512
	mkfs.ext4 -qF -O ^has_journal -L secret /dev/mapper/data
	cryptsetup close data
	start_counting
	NAME=data KEY=/tmp/key.data open_volume --size 4096 --sector-size 512
	write_settings 'data always'
	gpucrypt apply
	write_settings 'LABEL=secret never'
	gpucrypt apply
	expect_field data offload never
	expect cpu_held -gt 0
	expect_loads 0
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
	expect_refusal 1 "'data never' .*volumes.conf, line 1" gpucrypt set data always
	dmsetup rename data other
	reload other
	tell_of other
	gpucrypt apply
	expect_refusal 1 "'data never' .*volumes.conf, line 1" gpucrypt set other default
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
	use top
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
