# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Working ahead of dm-crypt, beside the stock driver. Two volumes with equal data and IVs, but
# different keys, are used at once in seeded pieces. The sector numbers of both cross 2^32.

# A cipher, its key's bytes, the sector's bytes, and a flag.
FORESEEN=(
	'serpent-xts-plain 64 512' 'serpent-xts-plain64 64 512' 'twofish-xts-plain64be 32 512'
	'aes-xts-essiv:sha256 64 512' 'twofish-xts-essiv:sha256 64 4096' 'camellia-xts-benbi 64 512'
	'aes-xts-plain64 64 4096 iv_large_sectors' 'serpent-xts-plain 64 1024'
	'aes-cbc-essiv:sha256 32 2048' 'aes-cbc-plain 16 512' 'aes-ctr-benbi 32 512'
	'aes-ctr-plain64 24 4096'
)
UNFORESEEN=(
	'aes-xts-null 32 512' 'aes-cbc-eboiv 32 512' 'aes-cbc-elephant 64 512' 'aes-cbc-tcw 64 512'
	'aes-cbc-lmk 32 512' 'aes:2-xts-plain64 64 512'
)
PAIR=(/dev/mapper/one /dev/mapper/other)
SERPENT=(--cipher serpent-xts-plain64 --sector-size 512)

# open_both CIPHER KEY_BYTES SECTOR_BYTES [FLAG...]
open_both() {
	local i key flags=("sector_size:$3" "${@:4}") first=$((2 ** 32 - 104))
	[[ $* != *iv_large_sectors* ]] || first=$((8 * 2 ** 32 - 104))
	for i in 0 1; do
		key=$(xxd -p -c 256 -s $((i * 100)) -l "$2" "$DATA")
		dmsetup create "${PAIR[i]##*/}" \
			--table "0 256 crypt $1 $key $first $DISK $((i * 256)) ${#flags[@]} ${flags[*]}"
	done
	await_gpu
}

close_both() { dmsetup remove --retry one other; }

# scatter read|write SECTOR_BYTES. An odd buffer is aligned to a sector, and to no more.
scatter() { guest-helper scattered-io "$1" "$2" $((SEED++)) "${MEMORY:-odd}" "${PAIR[@]}"; }

ciphertext() { dd if="$DISK" bs=262144 count=1 iflag=direct status=none; }

write_references() {
	local mode words
	SEED=1
	for mode; do
		read -ra words <<<"$mode"
		open_both "${words[@]}"
		scatter write "${words[2]}"
		close_both
		ciphertext >"/tmp/stock $mode"
	done
}

# check_mode MODE [FLAG...]: sets SHARE, the percentage of its requests that were offloaded.
check_mode() {
	local words offloaded
	read -ra words <<<"$1"
	offloaded=$(counter offloaded)
	write_file "/tmp/stock $1" "$DISK"
	open_both "${words[@]}" "${@:2}"
	scatter read "${words[2]}"
	dd if=/dev/zero of="$DISK" bs=262144 count=1 oflag=direct status=none
	scatter write "${words[2]}"
	[[ ! ${EXPLAINED-} ]] || expect_text "$EXPLAINED" gpucrypt status one
	close_both
	SHARE=$((($(counter offloaded) - offloaded) * words[2] * 100 / 524288))
	echo "$*: $SHARE% offloaded, before seed $SEED"
	ciphertext | cmp - "/tmp/stock $1"
}

# Its rings are shorter than most bios, and there is one for each of those.
start_sampling() {
	load_module verify_every=16 "$@"
	start_worker --rings 32 --ring-depth 8
}

expect_no_alarm() {
	expect mismatches -eq 0
	expect_equal "$(state quarantine) $(state last_end)" '0 none'
}

test_foreseen_iv_modes_match_the_stock_kernel() {
	local mode
	write_references "${FORESEEN[@]}"
	start_sampling ctr_priority=1000
	for mode in "${FORESEEN[@]}"; do
		check_mode "$mode"
		((SHARE > 60))
		[[ $EFFORT != full ]] || check_mode "$mode" no_read_workqueue no_write_workqueue
	done
	expect verified -gt 100
	expect cpu_unrecognised -eq 0
	expect_no_alarm
}

test_other_iv_modes_stay_on_the_cpu_and_status_says_why() {
	local mode loads
	write_references "${UNFORESEEN[@]}"
	start_sampling
	loads=$(counter key_loads)
	for mode in "${UNFORESEEN[@]}"; do
		EXPLAINED='on the CPU, because .*(cannot be foreseen|several keys)' check_mode "$mode"
	done
	expect offloaded -eq 0
	expect key_loads -eq "$loads"
	expect cpu_unrecognised -eq 0
}

test_auto_matches_the_stock_kernel_whatever_comes_late() {
	write_references "${FORESEEN[@]:1:2}"
	start_sampling offload=auto
	check_mode "${FORESEEN[1]}"
	check_mode "${FORESEEN[2]}" no_read_workqueue no_write_workqueue
	expect_tried 64
	expect_no_alarm
}

test_large_folios_match_the_stock_kernel() {
	echo 1 >/proc/sys/vm/nr_hugepages
	write_references "${FORESEEN[1]}"
	start_sampling
	MEMORY=huge check_mode "${FORESEEN[1]}"
	((SHARE > 60))
}

# All of such a bio's segments are the kernel's one page of zeros.
test_zeroing_matches_the_stock_kernel() {
	head -c 1048576 /dev/zero >/tmp/zeros
	DATA=/tmp/zeros write_reference
	dd if=/dev/zero of="$DISK" bs=1M seek=2 count=1 oflag=direct status=none
	start
	open_volume --offset 4096
	guest-helper zero-out "$VOLUME" 1048576
	read_mebibyte "$DISK" 2 | cmp - /tmp/reference
	expect_served 256
}

misses_a_changed_sector() {
	guest-helper changing-write "$VOLUME" || exit
	is cpu_missed -gt 0 && is verified -gt 0
}

test_pages_that_change_during_a_write_raise_no_alarm() {
	load_module verify_every=2
	start_worker
	open_volume --sector-size 512
	eventually misses_a_changed_sector
	expect_no_alarm
}

# It then ends requests later, and dm-crypt gives each of a bio's requests new memory.
test_a_fallback_that_defers_to_cryptd_matches_the_stock_kernel() {
	local mode='aes-cbc-plain64 32 512'
	modprobe cryptd || skip "this kernel is built without cryptd"
	write_references "$mode"
	remove_aesni
	dmsetup create one --table "0 8 crypt capi:cryptd(cbc($(generic_aes)))-plain64 $(printf %064d 1) 0 $DISK 0"
	dmsetup remove --retry one
	start_sampling verify_every=2
	open_volume --cipher aes-cbc-plain64 --key-size 256
	read_mebibyte "$VOLUME" >/dev/null
	[[ $(gpucrypt status volume) == *'fallback cryptd('* ]]
	cryptsetup close volume
	check_mode "$mode"
	check_mode "$mode" no_read_workqueue no_write_workqueue
	expect verified -gt 8
	expect_no_alarm
}

# A wait for a result would end in a time-out.
test_auto_never_waits_for_a_stopped_worker() {
	write_reference "${SERPENT[@]}"
	load_module offload=auto timeout_ms=60000
	start_worker
	open_volume --offset 4096 "${SERPENT[@]}"
	signal_worker STOP
	read_mebibyte "$VOLUME" | cmp - "$DATA"
	write_file "$DATA" "$VOLUME"
	expect_equal "$(counter offloaded) $(counter timeouts) $(state serving)" '0 0 1'
	expect cpu_late -gt 0
	signal_worker CONT
	read_mebibyte "$DISK" 2 | cmp - /tmp/reference
}

test_sums_that_overtake_their_results_raise_no_alarm() {
	write_reference "${SERPENT[@]}"
	load_module
	spawn_faulty_worker
	gpucrypt wait
	open_volume --offset 4096 "${SERPENT[@]}"
	inject hasty
	check_volume 512
	expect_no_alarm
}

# impose TRICK [PARAMETER...]: see tests/kmod/imposter.c.
impose() {
	remove_modules gpucrypt_imposter_test
	await_gpu
	modprobe gpucrypt_imposter_test generic="$(generic_aes)" trick="$1" "${@:2}"
}

# grows COUNTER COMMAND...
grows() {
	local before
	before=$(counter "$1")
	"${@:2}"
	expect "$1" -gt "$before"
}

test_wrong_guesses_give_the_right_bytes_and_raise_no_alarm() {
	local trick seed
	start_sampling
	impose none
	expect_served 768
	grows cpu_missed impose changed_data
	grows cpu_missed impose other_iv
	grows cpu_unrecognised impose other_page
	grows cpu_unrecognised impose inside_sector sector_bytes=1024
	for trick in garbage_context other_direction skipped_sector dropped_bio; do
		grows offloaded impose $trick
	done
	for seed in $(seq "$(by_effort 2 16)"); do
		grows offloaded impose all seed="$seed" sector_bytes=$((512 << seed % 4)) bios=24
	done
	expect_no_alarm
}

has_served_atomically() { impose atomic bios=4 sector_bytes=2048 || exit; is offloaded -gt 0; }

test_a_caller_that_may_not_sleep_gets_results_that_have_arrived() {
	start
	eventually has_served_atomically
	expect cpu_late -gt 0
}

test_a_wrong_layout_stays_on_the_cpu_and_is_a_problem() {
	local trick loads
	start
	loads=$(counter key_loads)
	for trick in shifted_conversion wild_conversion shifted_lists foreign_bio; do
		grows cpu_unrecognised impose $trick bios=2
	done
	expect offloaded -eq 0
	expect key_loads -eq "$loads"
	expect_text "does not recognise this kernel's dm-crypt" gpucrypt status
	expect_text 'problem: .*does not recognise' gpucrypt doctor
}
