# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# What loads the module, and what it finds. The first test needs a kernel with no cipher loaded yet.

# load_without PATTERN: of modules' files.
load_without() {
	find /lib/modules -name '*.ko' | grep -E "$1" |
		sed 's|.*/\(.*\)\.ko|blacklist \1|' >/etc/modprobe.d/missing.conf
	load_module
	rm /etc/modprobe.d/missing.conf
}

# on_the_real_root COMMAND...
on_the_real_root() {
	local name
	if [[ ! -e /tmp/root ]]; then
		mkdir /tmp/root
		mount -t tmpfs root /tmp/root
		for name in /{bin,sbin,lib,lib64}; do cp -a "$name" /tmp/root; done
		for name in /{dev,etc,proc,run,sys,usr}; do
			mkdir "/tmp/root$name"
			mount --rbind "$name" "/tmp/root$name"
		done
	fi
	chroot /tmp/root "$@"
}

has_driver() { grep -qx "driver *: $1" /proc/crypto && self_tests_passed; }

test_ciphers_and_vector_drivers_that_come_later_are_used() {
	load_without 'serpent-|twofish|camellia'
	start_worker
	expect_text 'gpu-xts-twofish .*left out' gpucrypt status
	open_at early 0 --cipher serpent-xts-plain64
	gpucrypt apply
	expect_text 'fallback xts\(ecb\(serpent-generic' gpucrypt status early

	# Somebody else loads one.
	modprobe camellia_generic
	eventually has_driver gpu-xts-camellia

	on_the_real_root dmsetup create late \
		--table "0 4096 crypt serpent-xts-plain64 $(xxd -p -c 64 "$KEY") 0 $DISK 4096"
	eventually has_driver gpu-xts-twofish
	open_at twofish 4 --cipher twofish-xts-plain64
	gpucrypt apply
	expect_text 'driver gpu-xts-twofish.*fallback xts\(ecb-twofish-' gpucrypt status twofish
	use twofish
	use late
	expect offloaded -ge 4608
	! is_debug_kernel || skip "this kernel has no vector Serpent for this CPU"
	expect_text 'fallback xts\(ecb-serpent-(sse2|avx)' gpucrypt status late
	expect_text 'problem: early was opened before xts\(ecb-serpent' gpucrypt doctor
}

# kept_out_by LINE: in /etc/modprobe.d.
kept_out_by() {
	echo "$1" >/etc/modprobe.d/local.conf
	eventually rmmod dm-crypt
	modprobe dm-crypt
	[[ -e /sys/module/dm_crypt && ! -e $MODULE ]]
	expect_text 'The module is kept out' gpucrypt doctor
}

test_dm_crypt_brings_the_module_unless_it_is_kept_out() {
	cp /share/modprobe.conf /etc/modprobe.d/gpucrypt.conf
	trap 'rm -f /etc/modprobe.d/{gpucrypt,local}.conf' EXIT
	kept_out_by 'blacklist gpucrypt'
	kept_out_by 'install gpucrypt /bin/false'
	rm /etc/modprobe.d/local.conf
	rmmod dm-crypt
	modprobe dm-crypt
	[[ -e $MODULE ]]
}

test_completion_offers_the_open_volumes() {
	open_at data 0
	open_at 'my disk' 2
	# shellcheck source=packaging/completion.bash
	source /share/completion.bash
	COMP_WORDS=(gpucrypt status --json m) COMP_CWORD=3
	_gpucrypt gpucrypt m --json
	expect_equal "${COMPREPLY[*]}" 'my\ disk'
}
