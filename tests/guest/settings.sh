# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Volumes with keys and settings of their own.

SETTINGS=/etc/gpucrypt/volumes.conf

# open_at NAME MEBIBYTE [OPTION...]: a volume of 2 MiB, with a key of its own.
open_at() {
	head -c 64 /dev/urandom >"/tmp/key.$1"
	NAME=$1 KEY=/tmp/key.$1 open_volume --offset $(($2 * 2048)) --size 4096 "${@:3}"
}

# open_cascade FILE [SLOT]: AES-Twofish-Serpent, as VeraCrypt lays it out.
open_cascade() {
	local below layer
	truncate -s 4M "$1"
	below=$(losetup --find --show "$1")
	for layer in aes_1 twofish_0 serpent; do
		dmsetup create "veracrypt${2:-1}${layer#"${layer%_*}"}" \
			--table "0 8192 crypt ${layer%_*}-xts-plain64 $(sha512sum <<<$layer | cut -c -128) 0 $below 0"
		below=/dev/mapper/veracrypt${2:-1}${layer#"${layer%_*}"}
	done
}

# field VOLUME KEY, from its JSON
field() { gpucrypt status --json "$1" | sed -n "s/^ *\"$2\": \"\?\([^\"]*[^\",]\)\"\?,\?$/\1/p"; }

expect_field() { expect_equal "$1 $2 $(field "$1" "$2")" "$*"; }

use() {
	await_gpu
	write_file "$DATA" "/dev/mapper/$1"
	read_mebibyte "/dev/mapper/$1" | cmp - "$DATA"
}

in_arena() { guest-helper search-arena "$WORKER" "$(xxd -p -c 64 "/tmp/key.$1")" no-such-plaintext; }

# write_settings LINE...
write_settings() {
	mkdir -p /etc/gpucrypt
	printf '%s\n' "$@" >"$SETTINGS"
}

# The guest has no udev. This is what its rule runs.
tell_of() { gpucrypt apply --new --changed "/dev/mapper/$1"; }

# A new table, and so a new transform with the same key.
reload() {
	dmsetup table --showkeys "$1" | dmsetup reload "$1"
	dmsetup resume "$1"
}

forget_claims() { rm -rf /run/gpucrypt-volumes /var/lib/gpucrypt/known-names; }

forget_settings() { forget_claims && rm -f "$SETTINGS" /etc/{fs,crypt}tab; }

# run_lvm COMMAND ARGUMENT...
run_lvm() {
	lvm "$1" --config 'activation { udev_sync = 0 udev_rules = 0 } backup { backup = 0 archive = 0 }' \
		-qq --yes "${@:2}"
}
