# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# What the suites share.

MODULE=/sys/class/misc/gpucrypt
# shellcheck disable=SC2034
PARAMETERS=/sys/module/gpucrypt/parameters
QUARANTINE=/var/lib/gpucrypt/quarantine
KEY=/tmp/key
# shellcheck disable=SC2034
DATA=/tmp/data
DISK=/dev/vda
VOLUME=/dev/mapper/volume

fail() {
	echo "$*" >&2
	return 1
}

skip() {
	echo "skipped: $*"
	exit 77
}

# by_effort QUICK FULL
by_effort() {
	if [[ ${EFFORT-} == full ]]; then echo "$2"; else echo "$1"; fi
}

is_debug_kernel() { [[ -e /sys/kernel/debug/kmemleak ]]; }

# by_kernel STOCK DEBUG: the debug kernel is five times slower, so it gets less of a repeated job.
by_kernel() {
	if is_debug_kernel; then echo "$2"; else echo "$1"; fi
}

has_host_worker() { grep -qsx org.gpucrypt.link /sys/class/virtio-ports/*/name; }

af_alg_takes_async_drivers() { [[ $(printf '%s\n' 7.2 "$(uname -r)" | sort -V | head -n 1) != 7.2 ]]; }

need_af_alg() { af_alg_takes_async_drivers || skip "AF_ALG refuses async drivers on this kernel"; }

counter() { echo "$(<"$MODULE/stats/$1")"; }

# is COUNTER OPERATOR NUMBER, with the operators of test
is() { test "$(<"$MODULE/stats/$1")" "$2" "$3"; }

expect() { is "$@" || fail "$1 is $(counter "$1"), not $2 $3"; }

expect_equal() { [[ $1 == "$2" ]] || fail "got '$1', not '$2'"; }

# expect_text PATTERN COMMAND...: the command prints this, whatever its status.
expect_text() {
	local text
	text=$("${@:2}" 2>&1) || true
	grep -qE -- "$1" <<<"$text" || fail "no '$1' in: $(tail -n 40 <<<"$text")"
}

# expect_refusal STATUS PATTERN COMMAND...: it fails with one line.
expect_refusal() {
	local text status=0
	text=$("${@:3}" 2>&1) || status=$?
	[[ $status == "$1" && $text =~ $2 && $text != *$'\n'* ]] || fail "status $status: $text"
}

# Under emulation, starting sleep takes about as long as a short one lasts.
[[ -p /tmp/silence ]] || mkfifo /tmp/silence
nap() { read -r -t "$1" <>/tmp/silence || true; }

# The shell ignores set -e in the command, so that must return every failure itself.
eventually() {
	local deadline=$((SECONDS + ${PATIENCE:-30}))
	until "$@"; do
		((SECONDS < deadline)) || fail "still false: $*" || return
		nap 0.1
	done
}

# shellcheck disable=SC2120
load_module() {
	local timeout=2000
	! is_debug_kernel || timeout=10000
	modprobe gpucrypt offload=always timeout_ms=$timeout "$@"
	eventually self_tests_passed
}

# While a test runs, a placeholder with the driver's name claims to have passed.
self_tests_passed() {
	local ours
	ours=$(grep -A 3 '^module *: gpucrypt$' /proc/crypto | grep selftest)
	[[ $ours ]] && ! grep -qv passed <<<"$ours" &&
		(($(grep -c '^driver *: \(essiv(\)\?gpu-' /proc/crypto) == $(wc -l <<<"$ours")))
}

# Sets WORKER. A guest that the host serves has no say in the worker's options.
spawn_worker() {
	if has_host_worker; then
		gpucrypt-guest &
	else
		gpucryptd --engine emulated "$@" &
	fi
	WORKER=$!
}

start_worker() {
	spawn_worker "$@"
	gpucrypt wait
}

# inject FAULT: for a faulty worker, wherever it runs. tests/faults/saboteur.cpp has the names.
inject() { if has_host_worker; then echo "$1" >/share/fault; else echo "$1" >/tmp/fault; fi; }

FAULTY_WORKER=(faulty-worker --engine emulated --fault-file /tmp/fault)

# spawn_faulty_worker [OPTION...]: sets WORKER, which has no fault yet.
spawn_faulty_worker() {
	inject none
	"${FAULTY_WORKER[@]}" "$@" &
	WORKER=$!
}

# stop_worker [SIGNAL]
stop_worker() {
	kill "-${1:-TERM}" "$WORKER"
	wait "$WORKER" 2>/dev/null || [[ ${1-} ]]
}

start() {
	load_module
	start_worker "$@"
}

# Asks the test's driver, outside the guest, to signal the host's worker.
signal_host_worker() {
	ask_driver signal "$1"
}

# Signals the worker, wherever it runs.
signal_worker() {
	if has_host_worker; then signal_host_worker "$1"; else kill "-$1" "$WORKER"; fi
}

# Asks the driver to pass on a command to QEMU's monitor.
tell_qemu() { ask_driver monitor "$*"; }

ask_driver() {
	echo "$2" >"/share/$1.new"
	mv "/share/$1.new" "/share/$1"
	eventually test ! -e "/share/$1"
}

# compare PARAMETER...: runs the test module's comparison of our drivers with the kernel's.
compare() {
	load_test_module "$@"
	rmmod gpucrypt_test
}

load_test_module() { modprobe gpucrypt_test generic="$(generic_aes)" "$@"; }

generic_aes() { if grep -q aes-lib /proc/crypto; then echo aes-lib; else echo aes-generic; fi; }

# Until the test ends, with its shell.
remove_aesni() {
	trap 'modprobe aesni-intel' EXIT
	# Or a look-up of a cipher would load it again.
	mkdir -p /etc/modprobe.d
	echo 'blacklist aesni_intel' >/etc/modprobe.d/generic.conf
	eventually rmmod aesni-intel 2>/dev/null
}

state() { cat "$MODULE/$1"; }

state_is() { [[ $(<"$MODULE/$1") == "$2" ]]; }

TRACING=/sys/kernel/tracing

# enable_events EVENT...: our tracepoints, until the module is unloaded. This patches code, which
# QEMU can get wrong if a CPU is running it. So do it before any I/O, and spare the scheduler's.
enable_events() {
	[[ -e $TRACING/trace ]] || mount -t tracefs tracefs $TRACING
	echo 0 >$TRACING/tracing_on
	echo 0 >$TRACING/options/record-cmd
	printf 'gpucrypt:gpucrypt_%s\n' "$@" >$TRACING/set_event
}

start_trace() { : >$TRACING/trace && echo 1 >$TRACING/tracing_on; }

stop_trace() { echo 0 >$TRACING/tracing_on && grep -v '^#' $TRACING/trace >/tmp/trace; }

is_resetting() { [[ -e $MODULE && $(<"$MODULE/workers") == *resetting=1* ]]; }

has_reset() { ! is_resetting; }

# Erasing a disk's key returns once the GPU's context is gone. Until the worker has made another,
# the CPU serves. So this comes between an erasure and any I/O that a test expects to be offloaded.
await_gpu() { eventually has_reset; }

# open_volume [OPTION...], on DISK; NAME overrides the volume's name.
open_volume() {
	cryptsetup open --type plain --cipher aes-xts-plain64 --key-size 512 --key-file "$KEY" \
		--shared --sector-size 4096 "$@" "$DISK" "${NAME:-volume}" && await_gpu
}

# format_luks TYPE OPTION...: with KEY as the volume key and the data 2 MiB in.
format_luks() {
	cryptsetup luksFormat --batch-mode --type "$1" --pbkdf pbkdf2 --pbkdf-force-iterations 1000 \
		--key-file "$KEY" --volume-key-file "$KEY" --offset 4096 "${@:2}" "$DISK" >/dev/null
}

open_luks() { cryptsetup open --key-file "$KEY" "$@" "$DISK" volume && await_gpu; }

mount_ecryptfs() {
	local signature
	modprobe ecryptfs
	signature=$(echo secret | ecryptfs-add-passphrase | sed -n 's/.*\[\(.*\)\].*/\1/p')
	mount "$DISK" /mnt
	mount -i -t ecryptfs /mnt /mnt \
		-o "ecryptfs_sig=$signature,ecryptfs_cipher=aes,ecryptfs_key_bytes=$1"
}

write_file() { dd if="$1" of="$2" bs=65536 oflag=direct status=none; }

read_mebibyte() { dd if="$1" bs=65536 count=16 skip="$((${2:-0} * 16))" iflag=direct status=none; }

# xts_file encrypt|decrypt CIPHER INPUT OUTPUT, with a fixed key and IV
xts_file() {
	rm -f "$4"
	printf '%s' gpucrypt-test-key-for-the-data-0 gpucrypt-test-key-for-the-tweaks >/tmp/xts.key
	kcapi-enc "--$1" --quiet --cipher "$2" --keyfd 3 --iv 000102030405060708090a0b0c0d0e0f \
		-i "$3" -o "$4" 3</tmp/xts.key
}

# What release 0.1.0 makes of the first 400000 bytes of `seq 100000` with that.
# shellcheck disable=SC2034
OLD_XTS_DIGEST=a1620c47c527b9277623769bfc7c4bf4d2e624d9b5a4bd00731b86396aeaba56

# The worker did at least so many requests, and nothing was redone. Up to a quarter of them may
# be transforms' first ones, which the CPU does while the module learns their IVs.
expect_served() {
	local first
	first=$(counter cpu_unknown_iv)
	expect offloaded -ge $(($1 - (first < $1 / 4 ? first : $1 / 4)))
	expect replayed -eq 0
	expect timeouts -eq 0
}

# For requests that cannot wait: at least so many were sent, whether or not they came back in time.
expect_tried() {
	has_sent $(($1 - 1)) || fail "only $(sent) were sent, not $1"
}

PROGRAMS=(faulty-worker fio gpucryptd gpucrypt-guest gpucrypt-parity guest-helper page-hashes)

nothing_runs() { ! pidof "${PROGRAMS[@]}" >/dev/null; }

unload_module() { [[ ! -e $MODULE ]] || rmmod gpucrypt 2>/dev/null; }

# Each round takes off the top of any stack of volumes, file systems and loop devices.
remove_volumes() {
	local name
	while umount -i /mnt; do :; done
	dmsetup ls | sed -n 's/\t(.*//p' | while read -r name; do
		dmsetup remove "$name" || true
	done
	losetup -D
	[[ $(dmsetup ls) != *\(* ]]
}

remove_modules() {
	local name
	for name; do
		[[ ! -e /sys/module/$name ]] || rmmod "$name" 2>/dev/null || return
	done
}

remove_array() { [[ ! -e /sys/block/md0 ]] || mdadm --stop --quiet /dev/md0; }

# An array may lie on volumes, or under them.
remove_stack() {
	if remove_volumes; then remove_array; else remove_array && remove_volumes; fi
}

shut_down() {
	killall -q -KILL "${PROGRAMS[@]}" || true
	eventually nothing_runs 2>/dev/null
	[[ ! -e /dev/mapper/swap ]] || swapoff /dev/mapper/swap 2>/dev/null || true
	remove_modules gpucrypt_{,call_,imposter_,parity_}test gpucrypt_parity page_hashes || true
	eventually remove_stack 2>/dev/null
	remove_modules brd || true
	eventually unload_module
	[[ ! -e $QUARANTINE ]] || rm -r $QUARANTINE
	forget_settings
}

# shellcheck source=tests/guest/load.sh
source load.sh
# shellcheck source=tests/guest/ciphertext.sh
source ciphertext.sh
# shellcheck source=tests/guest/services.sh
source services.sh
# shellcheck source=tests/guest/settings.sh
source settings.sh
