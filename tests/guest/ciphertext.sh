# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# A round trip would hide an error that encryption and decryption share, so these compare
# a volume's ciphertext with the stock kernel's.

# write_reference OPTION...: the stock kernel writes DATA, 2 MiB into the disk.
write_reference() {
	open_volume --offset 4096 "$@"
	write_file "$DATA" "$VOLUME"
	cryptsetup close volume
	read_mebibyte "$DISK" 2 >/tmp/reference
}

# check_volume SECTOR_BYTES: the open volume reads the reference, and writes the same.
check_volume() {
	local before sectors=$((1048576 / $1))
	before=$(counter offloaded)
	read_mebibyte "$VOLUME" | cmp - "$DATA"
	dd if=/dev/zero of="$DISK" bs=1M seek=2 count=1 oflag=direct status=none
	write_file "$DATA" "$VOLUME"
	cryptsetup close volume
	read_mebibyte "$DISK" 2 | cmp - /tmp/reference
	if [[ ${NEVER_WAITS-} ]]; then expect_tried 16; else expect_served $((before + 2 * sectors)); fi
}
