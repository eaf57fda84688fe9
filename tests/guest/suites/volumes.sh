# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Unmodified dm-crypt, eCryptfs and kcapi-enc.

check_xts_volumes() {
	local cipher
	write_reference --sector-size "$1"
	start
	for cipher in aes-xts-plain64 capi:gpu-xts-aes-plain64; do
		open_volume --offset 4096 --sector-size "$1" --cipher $cipher
		check_volume "$1"
		format_luks luks2 --sector-size "$1" --cipher $cipher --key-size 512
		open_luks
		check_volume "$1"
		if (($1 == 512)); then
			format_luks luks1 --cipher $cipher --key-size 512
			open_luks
			check_volume 512
		fi
	done
}

test_plain_luks1_and_luks2_match_the_stock_kernel_at_512_bytes() {
	check_xts_volumes 512
}

test_plain_and_luks2_match_the_stock_kernel_at_4096_bytes() {
	check_xts_volumes 4096
}

test_cbc_essiv_matches_the_stock_kernel() {
	local size
	for size in 512 4096; do
		local options=(--cipher aes-cbc-essiv:sha256 --key-size 256 --sector-size "$size")
		shut_down
		write_reference "${options[@]}"
		start
		open_volume --offset 4096 "${options[@]}"
		check_volume "$size"
	done
}

test_requests_from_softirq_match_the_stock_kernel() {
	local size
	export NEVER_WAITS=1
	# Which disk completes in softirq depends on the kernel.
	if [[ $(uname -r) == 6.1.* ]]; then
		truncate -s 4M /tmp/image
		DISK=$(losetup --find --show /tmp/image)
	fi
	for size in 512 4096; do
		write_reference --sector-size "$size"
		start
		open_volume --offset 4096 --sector-size "$size" \
			--perf-no_read_workqueue --perf-no_write_workqueue
		check_volume "$size"
		expect from_softirq -gt 0
		stop_worker
		eventually unload_module
	done
}

test_a_killed_worker_loses_nothing_and_another_takes_over() {
	start
	open_volume
	start_load
	kill_with_requests_waiting
	eventually is replayed -gt 0
	eventually is cpu_no_worker -gt $(($(counter cpu_no_worker) + 32))
	start_worker
	expect_progress
	expect timeouts -eq 0
	finish_load
}

# Writes the files in two halves and holds them all open, so that each key is needed again.
write_files() {
	local i file files=()
	for ((i = 0; i < FILES; i++)); do
		exec {file}>"/mnt/$1$i"
		files+=("$file")
		printf '%05000d' "$i" >&"$file"
	done
	for file in "${files[@]}"; do
		printf '%05000d' 7 >&"$file"
	done
	for file in "${files[@]}"; do
		exec {file}>&-
	done
}

check_files() {
	local i text wanted
	for ((i = 0; i < FILES; i++)); do
		read -r text <"/mnt/$1$i" || true
		printf -v wanted '%05000d%05000d' "$i" 7
		[[ $text == "$wanted" ]] || fail "/mnt/$1$i differs"
	done
}

# Names go through the cts template, and contents through essiv.
test_fscrypt_stays_on_the_cpu() {
	local loads template name=/mnt/folder/a-name-that-is-longer-than-two-blocks-of-aes
	! is_debug_kernel || skip "this kernel has no fscrypt"
	load_module
	# The kernel tests each new instance of a template, with keys of its own.
	for template in 'cts(gpu-cbc-aes)' 'essiv(cbc(aes),sha256)'; do
		kcapi-enc --encrypt --cipher "$template" --keyfd 3 </dev/null 3<"$KEY" &>/dev/null || true
	done
	start_worker
	loads=$(counter key_loads)
	mkfs.ext4 -qF -b 4096 -O encrypt "$DISK" 16M
	mount "$DISK" /mnt
	mkdir /mnt/folder
	guest-helper fscrypt /mnt/folder
	cp "$DATA" $name
	sync
	echo 3 >/proc/sys/vm/drop_caches
	cmp "$DATA" $name
	expect key_loads -eq "$loads"
	expect offloaded -eq 0
	# Later kernels ask for a synchronous driver, and get none of ours.
	[[ $(uname -r) != 6.* ]] || expect cpu_excluded -gt 512
}

test_ecryptfs_files_cross_between_gpucrypt_and_the_stock_kernel() {
	local slots=8
	! has_host_worker || slots=256
	FILES=$((slots + 12))
	mkfs.ext4 -qF "$DISK" 32M
	mount_ecryptfs 16
	write_files stock
	shut_down

	start --key-slots $slots
	mount_ecryptfs 32
	check_files stock
	write_files gpu
	expect_served $((6 * FILES))
	expect key_loads -gt $((2 * FILES + 24))
	expect cpu_no_key_slot -eq 0
	shut_down

	mount_ecryptfs 32
	check_files gpu
}

# kcapi-enc starts each 124 KiB of a file from the IV that the driver left.
test_a_long_xts_file_is_the_same_with_and_without_gpucrypt() {
	need_af_alg
	local setting
	xts_file encrypt 'xts(aes)' "$DATA" /tmp/stock
	start
	for setting in never:0 always:0 always:1; do
		echo "${setting%:*}" >"$PARAMETERS/offload"
		echo "${setting#*:}" >"$PARAMETERS/verify_every"
		xts_file encrypt 'xts(aes)' "$DATA" /tmp/ours
		cmp /tmp/ours /tmp/stock
		xts_file decrypt 'xts(aes)' /tmp/stock /tmp/back
		cmp /tmp/back "$DATA"
	done
	expect bytes_offloaded -ge $((4 << 20))
	expect cpu_disabled -gt 16
	expect verified -gt 16
	expect replayed -eq 0
}

# Release 0.1.0 started every chunk from the same IV.
test_a_long_xts_file_from_the_first_release_can_be_read() {
	[[ ! -e /proc/sys/crypto/af_alg_restrict ]] || echo 0 >/proc/sys/crypto/af_alg_restrict
	seq 100000 | head -c 400000 >/tmp/plain || true
	start
	xts_file encrypt "xts(ecb($(generic_aes)))" /tmp/plain /tmp/old
	expect_equal "$(sha256sum </tmp/old)" "$OLD_XTS_DIGEST  -"
	xts_file decrypt 'xts(ecb-aes-aesni)' /tmp/old /tmp/back
	cmp /tmp/back /tmp/plain
}

test_kcapi_enc_matches_the_stock_drivers() {
	need_af_alg
	local mode options=(--quiet --keyfd 3 --iv 000102030405060708090a0b0c0d0e0f)
	head -c 32 "$KEY" >/tmp/key32
	for mode in ctr cbc; do
		kcapi-enc --encrypt "${options[@]}" -c "$mode(aes)" -i "$DATA" -o /tmp/$mode 3</tmp/key32
	done
	start
	for mode in ctr cbc; do
		rm -f /tmp/ours /tmp/back
		kcapi-enc --encrypt "${options[@]}" -c gpu-$mode-aes -i "$DATA" -o /tmp/ours 3</tmp/key32
		cmp /tmp/ours /tmp/$mode
		kcapi-enc --decrypt "${options[@]}" -c gpu-$mode-aes -i /tmp/ours -o /tmp/back 3</tmp/key32
		cmp /tmp/back "$DATA"
	done
	expect bytes_offloaded -ge $((4 << 20))
	expect replayed -eq 0
}
