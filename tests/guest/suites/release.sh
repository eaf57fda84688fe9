# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# The first release's module, worker and agent beside today's. The host's worker offers only XTS.

load_old_module() {
	insmod release/gpucrypt.ko offload=always
	eventually self_tests_passed
}

# serves_a_volume COMMAND...: that worker or agent does.
serves_a_volume() {
	"$@" &
	gpucrypt wait
	open_volume
	start_load
	expect_served 500
	expect_equal "$(gpucrypt status --json | grep -c '^ *"...-aes"')" "${ALGORITHMS:-4}"
	finish_load
}

test_the_old_worker_serves_the_new_module() {
	load_module
	serves_a_volume release/gpucryptd --engine emulated
}

test_the_new_worker_serves_the_old_module() {
	load_old_module
	serves_a_volume gpucryptd --engine emulated --release-after 1
}

test_the_old_agent_joins_a_new_host_and_a_new_module() {
	load_module
	serves_a_volume release/gpucrypt-guest
}

test_the_new_agent_joins_a_new_host_and_the_old_module() {
	load_old_module
	serves_a_volume gpucrypt-guest
}

test_the_new_agent_passes_on_what_the_host_offers() {
	load_module
	ALGORITHMS=1 serves_a_volume gpucrypt-guest
}

test_a_long_xts_file_that_the_old_module_wrote_can_be_read() {
	seq 100000 | head -c 400000 >/tmp/plain || true
	load_old_module
	xts_file encrypt 'xts(aes)' /tmp/plain /tmp/old
	expect_equal "$(sha256sum </tmp/old)" "$OLD_XTS_DIGEST  -"
	shut_down
	load_module
	xts_file decrypt 'xts(ecb-aes-aesni)' /tmp/old /tmp/back
	cmp /tmp/back /tmp/plain
}
