# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Which volume has which driver, and each volume's own setting.

test_each_kind_of_volume_is_reported_with_its_driver_and_its_own_traffic() {
	open_at early 0
	open_at early_essiv 2 --cipher aes-cbc-essiv:sha256 --key-size 256
	start
	open_at xts 4
	open_at essiv 6 --cipher aes-cbc-essiv:sha256 --key-size 256 --sector-size 512
	open_at 'my disk' 8 --cipher serpent-xts-plain64
	open_at foreign 10 --cipher serpent-cbc-plain64 --key-size 256
	expect_text 'xts: not identified, because it has had no I/O yet' gpucrypt status
	expect_equal "$(in_arena xts)" nothing
	use early
	# The one transform that is still unused may be either volume's.
	expect_text 'early: not identified, .* opened before the module loaded' gpucrypt status
	use xts
	use essiv

	expect_text 'early: on the CPU, because it was opened before the module loaded' gpucrypt status
	expect_text 'aes-xts-plain64, 4096-byte sectors, driver xts-aes-aesni$' gpucrypt status early
	expect_text 'opened before' gpucrypt status early_essiv
	expect_text 'gpucrypt lacks its cipher' gpucrypt status foreign
	expect_field essiv driver gpu-cbc-aes
	expect_field 'my disk' driver gpu-xts-serpent
	# A transform's first request shows its IVs.
	expect_field xts offloaded 511
	expect_field /dev/mapper/essiv offloaded 4095
	expect_field 'my disk' offloaded 0
	expect_field early bytes_written 1048576
	expect_text 'xts: offloaded, because its offload is always' gpucrypt status
	expect_text '^gpucrypt_volume_bytes_total\{volume="xts",path="offloaded"\} 2093056' \
		gpucrypt status --prometheus
	expect_text 'driver gpu-xts-aes' setpriv --reuid 65534 gpucrypt status xts
	expect_refusal 1 "did you mean 'essiv'" gpucrypt status esiv

	# A closed volume's counts stay in the module's.
	local total
	total=$(counter offloaded)
	((total >= 4606))
	cryptsetup close xts
	expect offloaded -eq "$total"
	expect_text 'cannot use it: early, early_essiv\.$' gpucrypt doctor
}

test_each_layer_of_a_stack_is_told_from_the_others() {
	open_at bottom 0
	DISK=/dev/mapper/bottom NAME=old_top open_volume
	start
	# The lower volume gets our driver, and the one above keeps the kernel's.
	reload bottom
	DISK=/dev/mapper/old_top NAME=new_top open_volume
	echo auto >"$PARAMETERS/offload"
	gpucrypt set bottom always
	write_file "$DATA" /dev/mapper/new_top
	expect_field bottom uses_gpucrypt true
	expect_field old_top uses_gpucrypt false
	expect_field new_top uses_gpucrypt true
	(($(field bottom offloaded) >= 255))
	expect_field new_top setting default
}

test_an_authenticated_volume_stays_on_the_cpu_and_many_keys_are_one_volume() {
	modprobe dm-integrity 2>/dev/null || skip "this kernel has no dm-integrity"
	start
	modprobe brd rd_nr=1 rd_size=20480
	cryptsetup luksFormat --batch-mode --pbkdf pbkdf2 --pbkdf-force-iterations 1000 \
		--key-file "$KEY" --sector-size 4096 --integrity hmac-sha256 /dev/ram0 >/dev/null
	cryptsetup open --key-file "$KEY" /dev/ram0 sealed
	dmsetup create many --table "0 4096 crypt aes:4-cbc-plain64 $(xxd -p -c 64 "$KEY") 0 $DISK 0"
	gpucrypt apply
	expect_field sealed_dif name sealed
	gpucrypt set many never
	use sealed
	use many
	expect_text 'sealed: on the CPU, because it is authenticated' gpucrypt status
	expect cpu_unrecognised -eq 0
	expect offloaded -eq 0
	expect_field many cpu_volume_never 4096
	expect_field many offloaded 0
}

test_a_cascades_layers_take_its_setting() {
	[[ ! -e /proc/sys/crypto/af_alg_restrict ]] || echo 0 >/proc/sys/crypto/af_alg_restrict
	start
	guest-helper truecrypt secret sha512 "$DATA" /tmp/container
	write_settings 'vault never'
	# cryptsetup decrypts the header, which has the key, through AF_ALG.
	gpucrypt apply --new
	echo secret | cryptsetup open --type tcrypt --disable-veracrypt /tmp/container vault
	tell_of vault
	expect_equal "$(gpucrypt status vault | grep -c 'layer .*its offload is set to never')" 3
	read_mebibyte /dev/mapper/vault >/dev/null
	expect offloaded -eq 0
	write_settings 'vault always'
	gpucrypt apply
	read_mebibyte /dev/mapper/vault >/dev/null
	expect_served 6144
}

test_a_key_set_to_never_stays_out_of_the_arena_while_another_is_offloaded() {
	write_settings 'root never' 'data always'
	load_module offload=auto
	gpucrypt apply --new
	start_worker
	local loads
	loads=$(counter key_loads)
	echo always >"$PARAMETERS/offload"
	open_at root 0
	open_at data 2
	# udev has not run yet.
	use root
	expect cpu_held -ge 512
	echo auto >"$PARAMETERS/offload"
	gpucrypt apply --new
	use data
	echo always >"$PARAMETERS/offload"
	use root
	# A refresh gives it a new transform, with the same key. The setting needs no udev.
	reload root
	use root
	expect_field root cpu_volume_never 512
	expect_field data offloaded 511
	expect offloaded -eq 511
	expect key_loads -eq $((loads + 1))
	expect_equal "$(in_arena root)" nothing
	expect_equal "$(in_arena data)" 'key round-keys'
}

test_setting_never_under_load_erases_the_key_and_loses_nothing() {
	local before
	start
	cp "$KEY" /tmp/key.volume
	open_volume
	start_load
	for _ in 1 2 3; do
		gpucrypt set volume offload=Never
		before=$(counter offloaded)
		expect_equal "$(in_arena volume)" nothing
		expect_text 'volume +[0-9.]+ +[0-9.]+ +0% +[0-9.]+ +[0-9]+  on the CPU, because its offload' \
			gpucrypt top --count 1
		# A sampled check may still have been under way.
		expect offloaded -le $((before + 1))
		gpucrypt set volume default
		eventually is offloaded -gt $((before + 64))
	done
	expect_served 192
	finish_load
}

test_settings_that_race_under_load_lose_nothing() {
	local setting racers=()
	start
	open_volume
	start_load
	for setting in never always; do
		for _ in $(seq "$(by_effort 8 50)"); do gpucrypt set volume $setting; done &
		racers+=($!)
	done
	wait "${racers[0]}"
	wait "${racers[1]}"
	gpucrypt set volume always
	expect_progress
	expect_served 64
	finish_load
}

test_a_setting_made_by_hand_outlasts_udev_but_not_apply() {
	write_settings 'volume always'
	start
	open_volume
	expect_text 'volume is now always$' tell_of volume
	expect_text 'volume is now auto, and was always$' gpucrypt set volume auto
	reload volume
	tell_of volume
	expect_field volume offload auto
	expect_text 'volume is now always, and was auto$' gpucrypt apply
	write_settings 'volume never'
	expect_text 'problem: .*volumes.conf has changed' gpucrypt doctor
	gpucrypt apply
	write_settings 'volume always'
	gpucrypt apply --new
	expect_field volume offload never
	gpucrypt apply
	state_is hold 0
	echo never >"$PARAMETERS/offload"
	use volume
	expect offloaded -eq 0
}

test_a_bad_line_keeps_volumes_on_the_cpu_and_is_named() {
	write_settings '# mine' 'volume nevr'
	mkdir -p /etc/modprobe.d
	start
	expect_refusal 1 "volumes.conf, line 2: 'nevr' is not" gpucrypt apply --new
	open_volume
	use volume
	expect offloaded -eq 0
	echo 'options gpucrypt ofload=never' >/etc/modprobe.d/mine.conf
	expect_text "mine.conf, line 1: .*'ofload', but has offload" gpucrypt doctor --json
	rm /etc/modprobe.d/mine.conf
	expect_text 'problem: .*volumes.conf, line 2' gpucrypt doctor
}

test_a_volume_set_to_always_calls_a_worker_back_from_standby() {
	load_module offload=auto
	open_volume
	start_worker --release-after 1
	eventually state_is standby 1
	gpucrypt set volume always
	# The module learns of the volume from its first request.
	read_mebibyte "$VOLUME" >/dev/null
	eventually state_is serving 1
	use volume
	expect_served 512
}

test_a_suspended_volume_takes_its_setting() {
	start
	open_volume
	dmsetup suspend volume
	timeout 20 gpucrypt set volume never
	dmsetup resume volume
	use volume
	expect_field volume cpu_volume_never 512
}

reads_of() { cut -c -30 "/sys/block/$1/stat"; }

# One volume was there before the module, and one has had no I/O.
test_looking_and_applying_read_no_disk() {
	local before
	format_luks luks2 --key-size 512 --sector-size 512
	open_luks
	start
	open_at known 8
	open_at new 10
	before=$(reads_of vda)
	gpucrypt apply
	tell_of new
	for _ in $(seq "$(by_kernel 100 5)"); do gpucrypt status --prometheus >/dev/null; done
	gpucrypt status >/dev/null
	gpucrypt status --json /dev/vda >/dev/null
	gpucrypt top --count 1 --interval 50ms >/dev/null
	gpucrypt doctor >/dev/null || true
	expect_equal "$(reads_of vda)" "$before"
}

# dmsetup, unlike cryptsetup, does not try again.
test_volumes_close_beside_a_loop_of_status() {
	local table
	start
	while :; do gpucrypt status --prometheus >/dev/null || touch /tmp/failed; done &
	table="0 4096 crypt aes-xts-plain64 $(xxd -p -c 64 "$KEY") 0 $DISK 0"
	for _ in $(seq "$(by_kernel "$(by_effort 100 1000)" 20)"); do
		dmsetup create brief --table "$table"
		dmsetup remove brief
	done
	kill $!
	[[ ! -e /tmp/failed ]]
}

test_a_volume_that_is_being_reencrypted_shows_both_ciphers() {
	local key
	start
	key=$(xxd -p -c 64 "$KEY")
	# As cryptsetup lays it out.
	printf '%s\n' "0 2048 crypt serpent-xts-plain64 $key 0 $DISK 0" "2048 8 zero" \
		"2056 2048 crypt aes-xts-plain64 $key 2056 $DISK 2056" |
		dmsetup create data-overlay --uuid CRYPT-SUBDEV-data-overlay
	dmsetup create data --uuid CRYPT-LUKS2-data --table '0 4104 linear /dev/mapper/data-overlay 0'
	gpucrypt apply
	expect_text 'serpent-xts-plain64, aes-xts-plain64, 512' gpucrypt status data
}
