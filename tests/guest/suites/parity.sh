# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# The parity service, against the kernel's own code and ISA-L. Its worker is here or on the host.

# shellcheck disable=SC2034
SERVICE=parity
PATIENCE=$((2 * PATIENCE))

# The module stays until the next call, and the service's counters with it.
compare_parity() {
	remove_modules gpucrypt_parity_test
	modprobe gpucrypt_parity_test file=/tmp/tests/stripes "$@"
}

has_served() { compare_parity most=4 && service_is offloaded -gt 0; }

start_parity() {
	load_module "$@"
	if has_host_worker; then gpucrypt-guest & else gpucrypt-parity --engine emulated & fi
	WORKER=$!
	eventually has_served
}

test_every_pair_of_4_to_32_disks_is_recovered_by_the_worker() {
	local kept
	start_parity
	kept=$(service_counter cpu)
	served_during 5452 compare_parity bytes=512
	served_during 200 compare_parity pairs=0
	served_during 20 compare_parity pairs=0 bytes=512 least=253 most=255
	expect_service cpu -eq "$kept"
	expect_service replayed -eq 0
}

test_the_cpu_function_gives_the_same_and_gpucryptd_takes_no_part() {
	load_module
	has_host_worker || start_worker
	compare_parity bytes=1536 most="$(by_effort 12 32)"
	expect_service cpu_no_worker -gt 280
	expect_service workers -eq 0
	compare_parity pairs=0
	compare_parity pairs=0 bytes=512 least=253 most=255
}

test_sampled_checks_agree_for_blocks_that_cross_pages() {
	start_parity verify_every=1
	served_during 60 compare_parity pairs=0 bytes=2560 most=12
	expect_service verified -eq "$(service_counter offloaded)"
}

test_the_cpu_takes_over_from_a_killed_worker() {
	start_parity
	stop_worker KILL
	compare_parity most=6
	expect_service cpu_no_worker -ge 31
}
