# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# A kernel booted with fips=1, which panics at a cipher from an unsigned module.

test_the_module_refuses_to_load_and_volumes_still_open() {
	[[ -e /proc/sys/crypto/fips_enabled ]] || skip "this kernel has no FIPS mode"
	expect_refusal 1 'not permitted' modprobe gpucrypt
	expect_text 'gpucrypt: not loading in FIPS mode' dmesg
	expect_text 'problem: The kernel is in FIPS mode' gpucrypt doctor
	# As the package does, so that dm-crypt asks for gpucrypt first.
	mkdir -p /etc/modprobe.d
	echo 'softdep dm_crypt pre: gpucrypt' >/etc/modprobe.d/gpucrypt.conf
	rmmod dm-crypt
	modprobe dm-crypt
	open_volume
	write_file "$DATA" "$VOLUME"
	read_mebibyte "$VOLUME" | cmp - "$DATA"
	[[ ! -e $MODULE ]]
}
