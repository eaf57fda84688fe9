# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Serpent, Twofish, Camellia and SM4.

CIPHERS=(serpent twofish camellia)
! modinfo sm4_generic &>/dev/null || CIPHERS+=(sm4)
# The module runs the same code for each, so one is enough for the slow tests on the debug kernel.
read -ra VOLUME_CIPHERS <<<"$(by_kernel "${CIPHERS[*]}" twofish)"

key_bits() { if [[ $1 == sm4 ]]; then echo 256; else echo 512; fi; }

# compare_each LEAST PARAMETER...: for each cipher, the worker serves at least so many requests.
compare_each() {
	local cipher before
	for cipher in "${CIPHERS[@]}"; do
		before=$(counter offloaded)
		compare cipher="$cipher" generic="$cipher-generic" "${@:2}"
		expect_served $((before + $1))
	done
}

# open_cascade OPTION...: AES-Twofish-Serpent, as VeraCrypt stacks it, with VOLUME on top.
# shellcheck disable=SC2120
open_cascade() {
	local options=(--sector-size 512 "$@")
	NAME=bottom open_volume "${options[@]}"
	DISK=/dev/mapper/bottom NAME=middle open_volume "${options[@]}" --cipher twofish-xts-plain64
	DISK=/dev/mapper/middle open_volume "${options[@]}" --cipher serpent-xts-plain64
}

# references DRIVER: the kernel counts one, and one for each user.
references() { grep -A 3 -x "driver *: $1" /proc/crypto | awk '/refcnt/ { print $3 }'; }

test_each_wins_by_its_own_priority_and_a_missing_one_is_left_out() {
	local cipher
	dmesg -c >/dev/null
	load_module twofish_priority=1
	for cipher in "${CIPHERS[@]/twofish/serpent}"; do
		expect_text "gpu-xts-$cipher .*wins xts.$cipher" gpucrypt status --verbose
	done
	expect_text 'gpu-xts-twofish .*by name only' gpucrypt status --verbose
	expect_text 'higher twofish_priority' gpucrypt doctor
	if [[ ${CIPHERS[*]} != *sm4 ]]; then
		expect_text 'gpu-xts-sm4 .*left out' gpucrypt status --verbose
		expect_text '^ *"xts-sm4"$' gpucrypt status --json
	fi
	! dmesg | grep 'gpucrypt: .*cipher' || fail "it was not quiet"
}

test_the_fallback_is_the_vector_driver_even_after_a_scalar_user() {
	local cipher peer before
	grep -qw avx /proc/cpuinfo || skip "this CPU has no AVX"
	for cipher in "${CIPHERS[@]}"; do
		# cryptsetup 2.7 refuses such a name.
		dmsetup create volume --table \
			"0 8 crypt capi:xts(ecb($cipher-generic))-plain64 $(printf %064d 1) 0 $DISK 0"
		dmsetup remove volume
	done
	load_module
	for cipher in "${CIPHERS[@]}"; do
		peer=$(gpucrypt status --json | grep -o "xts([^\"]*${cipher}[^\"]*\(avx\|aesni\)[^\"]*")
		before=$(references "$peer")
		open_volume --cipher "$cipher-xts-plain64" --key-size 256
		expect_equal "$(references "$peer") $(references "gpu-xts-$cipher")" "$((before + 1)) 2"
		cryptsetup close volume
	done
}

test_doctor_names_a_volume_that_was_opened_too_early() {
	open_volume --cipher serpent-xts-plain64
	start
	expect_text 'opened before the module loaded.*: volume' gpucrypt doctor
}

test_kernel_self_tests_pass_with_a_worker() {
	start
	local fuzzing=/sys/module/cryptomgr/parameters/fuzz_iterations
	[[ ! -e $fuzzing ]] || echo 30 >$fuzzing
	compare_each 10 testmgr=1 requests=0
	[[ ! -e $fuzzing ]] || echo 2 >$fuzzing
	expect_text '^module: passed' gpucrypt selftest --engine emulated
}

test_every_key_length_and_split_matches_the_generic_ciphers() {
	start
	compare_each 40 requests="$(by_effort 128 1024)" in_flight=8 max_length=9000
	compare_each 40 requests=256 in_flight=128 max_length=100
}

test_sampled_checks_cover_them() {
	load_module verify_every=1
	start_worker
	compare_each 8 requests=32 in_flight=8 max_length=4096
	expect verified -eq "$(counter offloaded)"
	expect mismatches -eq 0
}

test_published_vectors_pass_through_libkcapi() {
	need_af_alg
	local cipher count total=0
	start
	for cipher in "${CIPHERS[@]}"; do
		count=$(guest-helper kcapi-vectors "$cipher-vectors.txt")
		((count > 30))
		total=$((total + count))
	done
	# The CPU does those with ciphertext stealing.
	expect offloaded -eq $((total - $(counter cpu_unknown_iv)))
	expect offloaded -gt $((total / 4))
}

test_plain_and_luks2_match_the_stock_kernel() {
	local cipher size options
	for cipher in "${VOLUME_CIPHERS[@]}"; do
		options=(--cipher "$cipher-xts-plain64" --key-size "$(key_bits "$cipher")")
		for size in $(by_effort 4096 '4096 512'); do
			shut_down
			write_reference "${options[@]}" --sector-size "$size"
			start
			open_volume --offset 4096 "${options[@]}" --sector-size "$size"
			check_volume "$size"
			head -c $((options[3] / 8)) "$KEY" >/tmp/volume.key
			format_luks luks2 "${options[@]}" --sector-size "$size" \
				--volume-key-file /tmp/volume.key
			open_luks
			check_volume "$size"
		done
	done
}

test_a_cascade_matches_the_stock_kernel() {
	open_cascade
	write_file "$DATA" "$VOLUME"
	eventually remove_volumes 2>/dev/null
	read_mebibyte "$DISK" >/tmp/reference
	start
	open_cascade
	read_mebibyte "$VOLUME" | cmp - "$DATA"
	write_file <(head -c 1048576 /dev/zero) "$DISK"
	write_file "$DATA" "$VOLUME"
	read_mebibyte "$DISK" | cmp - /tmp/reference
	expect_served $((2 * 3 * 2048))
}

# survives_kills OPEN...: that command opens VOLUME, and the stock kernel verifies all of it.
survives_kills() {
	start
	"$@"
	start_load --iodepth=8
	kill_with_requests_waiting
	[[ ${NEVER_WAITS-} ]] || eventually is replayed -gt 0
	spawn_worker
	kill_and_restart "$(by_effort 1 8)"
	stop_load
	shut_down
	"$@"
	fio "${LOAD[@]}" --filename="$VOLUME" --rw=read >/dev/null
	shut_down
}

test_a_luks2_volume_of_each_loses_nothing_to_worker_kills() {
	local cipher
	for cipher in "${VOLUME_CIPHERS[@]}"; do
		head -c $(($(key_bits "$cipher") / 8)) "$KEY" >/tmp/volume.key
		format_luks luks2 --cipher "$cipher-xts-plain64" --key-size "$(key_bits "$cipher")" \
			--sector-size 4096 --volume-key-file /tmp/volume.key
		survives_kills open_luks
	done
}

test_a_cascade_loses_nothing_to_worker_kills() {
	survives_kills open_cascade
}

test_a_cascade_without_work_queues_loses_nothing_to_worker_kills() {
	NEVER_WAITS=1 survives_kills open_cascade --perf-no_read_workqueue --perf-no_write_workqueue
}

test_a_truecrypt_container_opens_and_is_offloaded() {
	[[ ! -e /proc/sys/crypto/af_alg_restrict ]] || echo 0 >/proc/sys/crypto/af_alg_restrict
	local hash
	start
	for hash in sha512 $(by_effort '' 'ripemd160 whirlpool'); do
		guest-helper truecrypt secret "$hash" "$DATA" /tmp/container
		echo secret | cryptsetup open --type tcrypt --disable-veracrypt /tmp/container volume
		read_mebibyte "$VOLUME" | cmp - "$DATA"
		cryptsetup close volume
	done
	expect_served $((3 * 2048))
}

test_auto_measures_each_of_them() {
	local cipher
	load_module offload=auto
	start_worker
	for cipher in "${CIPHERS[@]}"; do
		open_volume --cipher "$cipher-xts-plain64" --key-size 256
		write_file "$DATA" "$VOLUME"
		cryptsetup close volume
		expect_text "^op=$cipher-encrypt bytes=4096" state "costs_by_op/$cipher-encrypt"
		expect_text "$cipher-encrypt" gpucrypt status --json
	done
}
