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

# The kernel's calls of modprobe are logged, and wait while /tmp/stalled is there.
stall_modprobe() {
	printf '%s\n' '#!/bin/sh' 'echo "$*" >>/tmp/modprobe.log' \
		'while [ -e /tmp/stalled ]; do sleep 0.2; done' 'exec /sbin/modprobe "$@"' >/tmp/modprobe
	chmod +x /tmp/modprobe
	rm -f /tmp/modprobe.log
	touch /tmp/stalled
	echo /tmp/modprobe >/proc/sys/kernel/modprobe
	trap 'rm -f /tmp/stalled; echo /sbin/modprobe >/proc/sys/kernel/modprobe' EXIT
}

test_ciphers_and_vector_drivers_that_come_later_are_used() {
	load_without 'serpent-|twofish|camellia'
	start_worker
	expect_text 'gpu-xts-twofish .*left out' gpucrypt status --verbose
	open_at early 0 --cipher serpent-xts-plain64
	use early
	expect_text 'fallback xts\(ecb\(serpent-generic' gpucrypt status early

	# Somebody else loads one.
	modprobe camellia_generic
	eventually has_driver gpu-xts-camellia

	# cryptsetup-suspend resumes the root volume from a root of its own, while modprobe cannot run.
	stall_modprobe
	on_the_real_root timeout "$PATIENCE" dmsetup create resumed \
		--table "0 4096 crypt serpent-xts-plain64 $(xxd -p -c 64 "$KEY") 0 $DISK 12288"
	[[ ! -e /tmp/modprobe.log ]]
	on_the_real_root timeout "$PATIENCE" gpucrypt apply --new
	eventually test -e /tmp/modprobe.log
	rm /tmp/stalled
	eventually has_driver gpu-xts-twofish
	open_at late 2 --cipher serpent-xts-plain64
	open_at twofish 4 --cipher twofish-xts-plain64
	use twofish
	use late
	expect_text 'driver gpu-xts-twofish.*fallback xts\(ecb-twofish-' gpucrypt status twofish
	expect_served $((3 * 512))
	! is_debug_kernel || skip "this kernel has no vector Serpent for this CPU"
	expect_text 'fallback xts\(ecb-serpent-(sse2|avx)' gpucrypt status late
	expect_text 'problem: early was opened before xts\(ecb-serpent' gpucrypt doctor
}

test_no_transform_waits_for_modprobe() {
	local cipher at=0
	load_module
	stall_modprobe
	rm /tmp/stalled
	for cipher in {aes,serpent,twofish,camellia}-xts aes-cbc; do
		dmsetup create "$cipher" \
			--table "0 8 crypt $cipher-plain64 $(xxd -p -l 32 -c 32 "$KEY") 0 $DISK $((at += 8))"
	done
	expect_equal "$(cat /tmp/modprobe.log 2>/dev/null)" ''
	expect_equal "$(grep -c 'unnamed=1 .* unused=1' /proc/driver/gpucrypt)" 5
}

# An initramfs that lacks these lines loads the module without them.
test_doctor_compares_the_loaded_module_with_what_modprobe_is_told() {
	load_module
	trap 'rm /etc/modprobe.d/local.conf' EXIT
	printf '%s\n' 'blacklist gpucrypt' 'options gpucrypt offload=Never key-linger-s=0x12c' \
		>/etc/modprobe.d/local.conf
	expect_text 'problem: The module is loaded, although' gpucrypt doctor
	expect_text 'problem: modprobe is told offload=never' gpucrypt doctor
	echo never >"$PARAMETERS/offload"
	expect_equal "$(gpucrypt doctor | grep -c 'modprobe is told .*=')" 0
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
