# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# `gpucrypt bench`, `pause` and `resume`.

# Nothing is left of a measurement: the GPU serves the volume, and no GPU context was replaced.
expect_as_before() {
	local bypassed
	bypassed=$(counter cpu_bypassed)
	eventually is_offloaded "$1"
	expect cpu_bypassed -eq "$bypassed"
	expect resets -eq 0
}

is_offloaded() {
	local before
	before=$(counter offloaded)
	read_mebibyte "/dev/mapper/$1" >/dev/null && is offloaded -gt $((before + 128))
}

test_bench_reads_a_cascade_on_both_paths_and_changes_nothing() {
	local written settings
	start
	open_cascade /tmp/vault.hc
	use veracrypt1
	gpucrypt apply
	written=$(cut -c 36-71 /sys/block/loop0/stat) settings=$(grep ^setting= /proc/driver/gpucrypt)
	gpucrypt bench /tmp/vault.hc --seconds 1 | tee /tmp/out
	expect_text '^EMULATED' cat /tmp/out
	expect_text '^veracrypt1: AES-Twofish-Serpent, in /tmp/vault.hc$' cat /tmp/out
	expect_text '^AES-Twofish-Serpent +one stream( +[0-9.]+){2} +[0-9.xnoe]+( +[0-9.]+){2} +[1-9][0-9]+%$' cat /tmp/out
	expect_text '^AES-Twofish-Serpent +deep queue' cat /tmp/out
	expect_equal "$(grep -c 'cpu_bypassed=[1-9]' /proc/driver/gpucrypt)" 3
	expect_equal "$(cut -c 36-71 /sys/block/loop0/stat)" "$written"
	expect_equal "$(grep ^setting= /proc/driver/gpucrypt)" "$settings"
	expect_served 6144
	expect_as_before veracrypt1
}

test_its_json_has_the_machine_and_no_name() {
	start
	open_at private 0
	gpucrypt bench private --json --seconds 0.1 >/tmp/out
	grep -qF "\"kernel\": \"$(uname -r)\"" /tmp/out
	expect_equal "$(grep -cE '"(cpu|gpu|link|driver)":|"emulated": true' /tmp/out)" 5
	expect_equal "$(grep -c '"disk_mbps": [0-9]' /tmp/out)" 2
	if grep -E 'private|/dev|vda' /tmp/out; then false; fi
}

test_a_bench_that_is_killed_leaves_nothing_behind() {
	local subject
	start
	open_at data 0
	for subject in data --cipher=aes-twofish; do
		# Each turn takes a second, and the second is the CPU's.
		gpucrypt bench $subject --seconds 41 &
		eventually is cpu_bypassed -gt "$(counter cpu_bypassed)"
		kill -STOP $!
		expect_refusal 1 "another 'gpucrypt bench'" gpucrypt bench data
		kill -KILL $!
		wait $! || true
		eventually has_only data
		expect_as_before data
	done
}

has_only() { [[ $(dmsetup ls | cut -f 1) == "$1" ]]; }

test_with_no_volume_it_measures_each_cipher_in_memory() {
	write_settings 'root never'
	start
	gpucrypt apply
	gpucrypt bench --seconds 0.1 --cipher "$(by_effort serpent '')" | tee /tmp/out
	expect_text '^Serpent +one stream.* [1-9][0-9]+%$' cat /tmp/out
	[[ $EFFORT != full ]] || expect_equal "$(grep -cE '^(AES|Twofish|Camellia|AES-Twofish-Serpent) +deep queue' /tmp/out)" 4
	eventually has_only 'No devices found'
	expect resets -eq 0
	stop_worker
	state_is erasure_unconfirmed 0
}

test_bench_refuses_what_it_cannot_compare_and_reads_no_never_volume() {
	local before
	open_at early 0
	load_module
	open_at secret 2
	expect_refusal 1 'no worker is serving' gpucrypt bench secret
	start_worker
	gpucrypt set secret never
	before=$(cat /sys/block/dm-1/stat)
	expect_refusal 1 "kept off the GPU by 'gpucrypt set secret never'" gpucrypt bench secret
	expect_equal "$(cat /sys/block/dm-1/stat)" "$before"
	expect_equal "$(counter offloaded)" 0
	gpucrypt set secret default
	expect_refusal 1 'opened before the module loaded' gpucrypt bench early --seconds 0.1
	expect_refusal 1 'is not AES, Serpent' gpucrypt bench --cipher kuznyechik
	expect_refusal 1 'run as root' setpriv --reuid 65534 gpucrypt bench secret
}

test_bench_calls_a_worker_back_and_notices_other_io() {
	! has_host_worker || skip 'the host decides on standby'
	load_module offload=auto
	start_worker --release-after 1
	open_volume --cipher serpent-xts-plain64 --size 16384
	eventually state_is standby 1
	gpucrypt set volume auto
	while :; do read_mebibyte "$DISK" 64 >/dev/null; done &
	gpucrypt bench volume --seconds 0.1 >/tmp/out
	kill $!
	expect attachments -ge 2
	expect_text '^Other I/O of [0-9.]+ MB/s disturbed' cat /tmp/out
}

test_pause_frees_the_gpu_under_load_until_resume() {
	local offloaded
	start
	open_volume
	start_load
	gpucrypt pause
	expect_equal "$(state serving) $(state standby) $(state erasure_unconfirmed) $(state last_end)" '0 1 0 paused'
	offloaded=$(counter offloaded)
	eventually is cpu_no_worker -gt $(($(counter cpu_no_worker) + 256))
	expect_text 'volume: on the CPU, because gpucrypt is paused' gpucrypt
	expect_text '^gpucrypt_paused 1' gpucrypt status --prometheus
	expect_text 'note: gpucrypt is paused' gpucrypt doctor
	expect_refusal 1 'gpucrypt resume' gpucrypt bench volume
	# A worker that starts meanwhile does not take the GPU either.
	stop_worker
	spawn_worker
	eventually state_is standby 1
	expect_equal "$(counter offloaded) $(counter attachments)" "$offloaded 1"
	gpucrypt resume
	expect_progress
	finish_load
}

test_pause_with_a_command_resumes_however_that_ends() {
	local status=0
	start
	expect_equal "$(gpucrypt pause -- cat "$MODULE"/{paused,serving} | xargs)" '1 0'
	expect_equal "$(gpucrypt pause -- printf '%s|' '[a,b]' 'a b' --help resume)" '[a,b]|a b|--help|resume|'
	gpucrypt pause -- sh -c 'kill -SEGV $$' || status=$?
	expect_equal "$status $(state paused)" '139 0'
	expect_refusal 127 "cannot run 'no-such'" gpucrypt pause -- no-such
	gpucrypt pause -- sh -c 'echo $$ >/tmp/game; exec sleep 1000' &
	eventually test -s /tmp/game
	expect_refusal 1 'stays paused' gpucrypt resume
	kill -KILL $!
	eventually state_is paused 0
	kill "$(</tmp/game)"
	gpucrypt wait
	gpucrypt pause
	gpucrypt pause -- true
	state_is paused 1
}
