# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# examples/page_hashes, built against the installed files. Its worker is here or on the host.

# shellcheck disable=SC2034
SERVICE='page-hashes'

hash_pages() {
	local round
	for ((round = 0; round < $1; round++)); do
		dd if="$DATA" of=/dev/page_hashes bs=131072 count=1 status=none || return
	done
	xxd -p -c 32 /dev/page_hashes | cmp - /tmp/expected
}

is_served() { hash_pages 1 && service_is offloaded -gt 0; }

test_it_equals_sha256sum_with_and_without_its_worker() {
	local page
	for page in {0..31}; do
		dd if="$DATA" bs=4096 skip="$page" count=1 status=none | sha256sum | cut -c -64
	done >/tmp/expected
	load_module
	insmod page_hashes.ko
	hash_pages 1
	expect_service cpu_no_worker -eq 1
	expect_text 'Invalid argument' dd if="$DATA" of=/dev/page_hashes bs=5000 count=1

	if has_host_worker; then gpucrypt-guest & else ./page-hashes --engine emulated & fi
	eventually is_served
	# More than are checked, so that the last hashes are the worker's own.
	served_during 70 hash_pages 70
	expect_service verified -eq 64
	kill $!
	wait $!
	hash_pages 1
}
