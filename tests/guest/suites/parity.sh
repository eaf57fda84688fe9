# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# gpucrypt-raid under the functions that md calls, against the kernel's own code and ISA-L.

PATIENCE=$((2 * PATIENCE))

compare_parity() {
	modprobe gpucrypt_parity_test file=/tmp/tests/stripes "$@"
	rmmod gpucrypt_parity_test
}

# There are 5452 pairs, and a recovery has up to five steps.
test_every_pair_of_4_to_32_disks_is_recovered_by_the_worker() {
	start_provider
	served_during 20000 compare_parity bytes=512
	served_during 600 compare_parity pairs=0
	expect_service cpu -eq 0
	expect_service replayed -eq 0
	expect_kept -eq 0
}

test_the_cpu_function_gives_the_same() {
	load_module
	modprobe gpucrypt-raid
	compare_parity bytes=1536 most="$(by_effort 12 32)"
	compare_parity pairs=0
	expect_service cpu_no_worker -gt 1000
	compare_parity pairs=0 least=253 most=255
}

test_sampled_checks_agree_for_blocks_that_cross_pages() {
	start_provider verify_every=1
	served_during 200 compare_parity pairs=0 bytes=2560 most=12
	expect_service verified -eq "$(service_counter offloaded)"
}

test_the_widest_stripes_stay_on_the_cpu() {
	start_provider
	served_during 50 compare_parity pairs=0 least=60 most=66
	expect_kept -gt 0
	expect_service timeouts -eq 0
}

# The module would wait for a minute, and md for five seconds.
test_a_caller_that_spins_is_served_while_the_worker_is_stopped() {
	start_provider timeout_ms=60000
	served_during 50 compare_parity most=6
	signal_worker STOP
	compare_parity spin=1 most=12
	expect_service timeouts -eq 0
	signal_worker CONT
	eventually service_is replayed -gt 0
	# Now the worker's results race with the withdrawals.
	compare_parity spin=1 most=12
	served_during 50 compare_parity most=6
}

test_chains_are_held_and_dropped_while_the_worker_is_stopped() {
	start_provider timeout_ms=60000
	served_during 50 compare_parity most=6
	signal_worker STOP
	modprobe gpucrypt_chain_test
	signal_worker CONT
	eventually service_is replayed -gt 0
}

# Each commit drops a chain, and both channels together have under 300 operations.
test_dm_integritys_encrypted_journal_works_and_stays_on_the_cpu() {
	local options
	options="3 internal_hash:crc32 journal_sectors:8192 journal_crypt:ctr(aes):$(xxd -p -l 16 "$KEY")"
	start_provider
	modprobe dm-integrity
	write_file <(head -c 65536 /dev/zero) "$DISK"
	dmsetup create volume --table "0 2048 integrity $DISK 0 4 J $options"
	fio --name=commits --filename="$VOLUME" --rw=write --bs=2k --direct=1 --fsync=1 --thread \
		--output-format=terse >/tmp/load.out
	write_file "$DATA" "$VOLUME"
	dmsetup remove --retry volume
	dmsetup create volume --table "0 2048 integrity $DISK 0 4 J $options"
	read_mebibyte "$VOLUME" | cmp - "$DATA"
	expect_service offloaded -eq 0
	expect_kept -gt 400
	expect_refusal 1 'in use' rmmod gpucrypt-raid
}

test_only_async_tx_holds_the_provider() {
	start_provider
	modprobe async_tx
	expect_refusal 1 'in use' rmmod gpucrypt-raid
	rmmod async_tx
	rmmod gpucrypt-raid
	expect_service callers -eq 0
}
