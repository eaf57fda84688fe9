# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Which worker and which ring a request goes to, and when.

# requests_of ID: how many that worker has done.
requests_of() { sed -n "s/^id=$1 .* requests=\([0-9]*\) .*/\1/p" "$MODULE/workers"; }

open_cbc_volume() { NAME=cbc open_volume --cipher aes-cbc-essiv:sha256 --key-size 256 --offset 65536; }

test_each_worker_gets_only_what_it_offers() {
	start --algorithms XTS-AES
	expect_text 'only for xts-aes$' gpucrypt status
	open_volume
	open_cbc_volume
	write_file "$DATA" /dev/mapper/cbc
	expect offloaded -eq 0
	spawn_worker --algorithms cbc-aes,ctr-aes
	gpucrypt wait --workers 2
	write_file "$DATA" "$VOLUME"
	expect_equal "$(requests_of 1) $(requests_of 2)" '255 0'
	read_mebibyte /dev/mapper/cbc | cmp - "$DATA"
	expect_equal "$(requests_of 1) $(requests_of 2)" '255 255'
	expect_text '^module: passed' gpucrypt selftest --engine emulated

	stop_worker
	read_mebibyte /dev/mapper/cbc | cmp - "$DATA"
	read_mebibyte "$VOLUME" | cmp - "$DATA"
	expect offloaded -eq 766
	expect replayed -eq 0
}

test_a_worker_is_probed_only_on_what_it_offers() {
	load_module
	expect_refusal 2 'algorithms.*xts-aes' gpucryptd --engine emulated --algorithms xts-des
	start_worker --algorithms ecb-aes
	# One key of each size.
	expect key_loads -eq 3
}

# Nothing follows the last sector, whatever its place in a cell.
test_no_sector_waits_for_a_cell_to_fill() {
	local sectors jobs=() total=0
	start
	open_volume --sector-size 512
	for sectors in 1 2 7 15 16 17 18 31 33 65; do
		jobs+=(--name="$sectors" --stonewall --bs=$((sectors * 512)) --size=$((sectors * 512)))
		total=$((total + 2 * sectors))
	done
	fio --filename="$VOLUME" --direct=1 --thread --rw=write --verify=crc32c --verify_state_save=0 \
		"${jobs[@]}" >/dev/null
	expect_served $total
}
