# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Volumes as their owners know them: in status, top, advise and `set --save`.

mount_new() {
	mkfs.ext4 -q "$1"
	mount "$1" /mnt
	mkdir -p /mnt/saves
}

fits_the_screen() { (($("$@" | fold -w 80 | wc -l) <= 24)) || fail "$("$@")"; }

test_a_cascade_is_one_volume_with_its_container_and_mount_point() {
	local name
	start
	open_cascade '/tmp/my vault.hc'
	mount_new /dev/mapper/veracrypt1
	open_at plain 0
	gpucrypt >/tmp/out
	expect_text '^    AES-Twofish-Serpent, in /tmp/my vault.hc, mounted on /mnt$' cat /tmp/out
	expect_text '^    AES, in /dev/vda$' cat /tmp/out
	expect_equal "$(grep -c veracrypt1 /tmp/out)" 1
	expect_equal "$(gpucrypt top --count 1 --interval 50ms | grep -c veracrypt1)" 1
	fits_the_screen gpucrypt
	fits_the_screen gpucrypt top --count 1 --interval 50ms
	expect_text 'layer veracrypt1_1: offloaded' gpucrypt --verbose
	expect_text '"encryption":"AES-Twofish-Serpent"' gpucrypt top --json --count 1 --interval 50ms
	expect_text 'AES-Twofish-Serpent, in /tmp/my' setpriv --reuid 65534 gpucrypt
	expect_equal "$(gpucrypt status --prometheus | grep -c '^gpucrypt_volume_info')" 4
	for name in /mnt/saves '/tmp/my vault.hc' veracrypt1_0; do
		expect_field "$name" encryption AES-Twofish-Serpent
	done
	expect_equal "$(cd /mnt/saves && field . container)" '/tmp/my vault.hc'
	expect_text 'that is veracrypt1: AES-Twofish-Serpent' gpucrypt set /mnt/saves never
	expect_equal "$(grep -c 'offload=never' /proc/driver/gpucrypt)" 3
	expect_field plain setting default
	expect_refusal 1 'no open dm-crypt volume' gpucrypt status /tmp
}

test_tcplays_and_cryptsetups_cascades_have_the_same_name() {
	local loop
	start
	guest-helper truecrypt secret sha512 "$DATA" /tmp/container
	loop=$(losetup --find --show /tmp/container)
	echo secret | tcplay --map first --device "$loop"
	check_opened first
	tcplay --unmap first
	losetup -d "$loop"
	echo secret | cryptsetup open --type tcrypt --disable-veracrypt /tmp/container second
	check_opened second
}

check_opened() {
	dmsetup mknodes
	expect_text "^$1: AES-Twofish-Serpent, in /tmp/container$" gpucrypt bench "$1" --seconds 0.1
	expect_text "^  $1: AES-Twofish-Serpent, in" gpucrypt advise "$1" --gpu 1000
	gpucrypt set "$1" never --save
	expect_equal "$(<"$SETTINGS")" '/tmp/container never'
	expect_equal "$(gpucrypt | grep -c 'set to never')" 1
	gpucrypt set /tmp/container always --save
	expect_equal "$(<"$SETTINGS")" '/tmp/container always'
	await_gpu
	read_mebibyte "/dev/mapper/$1" | cmp - "$DATA"
}

test_in_the_file_a_folder_is_no_volume_and_a_stray_name_is_reported() {
	start
	open_at games 0 --size 16384
	mount_new /dev/mapper/games
	write_settings 'gmaes always' '/mnt/saves auto' '/tmp/key auto'
	gpucrypt apply 2>/tmp/out
	expect_text "'gmaes always' .*line 1. matches nothing; did you mean 'games'" cat /tmp/out
	expect_text "'/mnt/saves auto' .*only while it is a mount point" cat /tmp/out
	expect_equal "$(wc -l </tmp/out)" 2
	expect_text "note: 'gmaes always'" gpucrypt doctor
	expect_field games setting default
	# shellcheck disable=SC2088
	write_settings '~/vault.hc never'
	expect_text "line 1: '~' is not expanded here" gpucrypt apply
}

test_save_writes_a_name_that_lasts_and_keeps_the_rest() {
	local uuid
	format_luks luks2 --key-size 512
	uuid=$(cryptsetup luksUUID "$DISK")
	start
	open_luks
	open_cascade '/tmp/my #1 vault.hc'
	mkdir -p /etc/gpucrypt
	printf '# mine\nvolume = Never  # never say never\nother auto' >/tmp/real.conf
	chmod 640 /tmp/real.conf
	ln -s /tmp/real.conf "$SETTINGS"
	gpucrypt apply
	gpucrypt set veracrypt1 auto
	gpucrypt set volume always --save
	expect_equal "$(</tmp/real.conf)" $'# mine\nvolume = always  # never say never\nother auto\n'"UUID=$uuid always"
	expect_field volume setting always
	expect_text '"setting": "auto"' gpucrypt status --json veracrypt1
	gpucrypt set veracrypt1 never --save
	expect_equal "$(tail -n 1 /tmp/real.conf) $(stat -c %a /tmp/real.conf)" '"/tmp/my #1 vault.hc" never 640'

	# After a reboot, and in another slot.
	dmsetup remove veracrypt1 veracrypt1_0 veracrypt1_1
	losetup -D
	forget_claims
	gpucrypt apply --new
	open_cascade '/tmp/my #1 vault.hc' 2
	tell_of veracrypt2
	use veracrypt2
	expect_equal "$(grep -c 'offload=never offloaded=0' /proc/driver/gpucrypt)" 3

	echo 'veracrypt2 never' >>/tmp/real.conf
	cp /tmp/real.conf /tmp/before
	expect_refusal 1 "nothing is saved, because 'veracrypt2 never'" gpucrypt set veracrypt2 auto --save
	cmp /tmp/before /tmp/real.conf
}

test_save_refuses_a_slot_on_a_disk_with_no_lasting_name() {
	start
	open_at veracrypt1 0
	expect_refusal 1 'no name that would last' gpucrypt set veracrypt1 never --save
	[[ ! -e $SETTINGS ]]
}

# These write the fields of VeraCrypt's `control`, as tools/cli/devices/veracrypt.cpp describes.
size_field() { printf '%016x%016x' 8 "$1" | xxd -r -p; }

name_field() { size_field $((${#1} + 1)) && printf '%s\0' "$1"; }

text_field() {
	name_field "$1" && size_field $((4 * ${#2} + 4))
	printf '%s\0' "$2" | xxd -p -c 256 | sed 's/../&000000/g' | xxd -r -p
}

# describe_fuse ENCRYPTION PROTECTION
describe_fuse() {
	text_field EncryptionAlgorithmName "$1" && text_field Path /mnt/saves/vault.hc
	name_field Protection && printf '%016x%08x' 4 "$2" | xxd -r -p
} >/tmp/.veracrypt_aux_mnt1/control

test_a_volume_that_fuse_serves_is_listed_and_its_never_covers_the_one_below() {
	local aux=/tmp/.veracrypt_aux_mnt1
	start
	open_at home 0 --size 16384
	mount_new /dev/mapper/home
	touch /mnt/saves/vault.hc
	mkdir -p $aux /tmp/media
	mount -t tmpfs veracrypt $aux
	truncate -s 4M $aux/volume
	mkfs.ext4 -q $aux/volume
	mount -o loop $aux/volume /tmp/media
	describe_fuse AES 0
	expect_text 'loop0: on the CPU, because VeraCrypt is told not to' gpucrypt
	describe_fuse Serpent 2
	expect_text 'while it protects a hidden volume' gpucrypt status /mnt/saves/vault.hc
	describe_fuse Kuznyechik-AES 0
	expect_text 'Kuznyechik-AES, in /mnt/saves/vault.hc, mounted on /tmp/media$' gpucrypt
	expect_text 'note: gpucrypt cannot help loop0 .*no Kuznyechik' gpucrypt doctor
	expect_field /tmp/media/lost+found through_fuse true
	expect_refusal 1 'no Kuznyechik' gpucrypt bench /tmp/media
	expect_refusal 1 'no Kuznyechik' gpucrypt set /tmp/media always
	expect_equal "$(in_arena home)" 'key round-keys'
	gpucrypt set /tmp/media never
	expect_equal "$(field home setting) $(in_arena home)" 'never nothing'
	gpucrypt set /tmp/media default
	expect_field home setting default
	gpucrypt set /tmp/media never --save
	expect_equal "$(<"$SETTINGS") $(field home setting)" '/mnt/saves/vault.hc never never'
	umount /tmp/media $aux
}

screen() { tmux capture-pane -p; }

shows() { screen | grep -qE -- "$1"; }

# open_terminal COMMAND: in a window of 80 by 24, which stays afterwards.
open_terminal() {
	export LANG=C.utf8 TERMINFO=/etc/terminfo SHELL=/bin/bash
	[[ -e /dev/pts/ptmx ]] || { mkdir -p /dev/pts && mount -t devpts devpts /dev/pts; }
	trap 'screen; tmux kill-server' EXIT
	tmux new-session -d -x 80 -y 24 "TERM=screen $1; echo ended \$?; sleep 1000"
}

test_top_fills_a_terminal_follows_a_resize_and_quits() {
	local name
	start
	open_volume --cipher serpent-xts-plain64 --size 16384
	for name in {1..8}; do open_at "idle$name" $((8 + 2 * name)); done
	start_load
	open_terminal 'gpucrypt top --interval 0.3'
	eventually shows '^volume( +[0-9.]+){2} +[1-9][0-9]+% +-?[0-9.]+  .*(█|▇)'
	shows '^  Serpent, in /dev/vda$'
	shows '^GPU: emulated, (working|idle)'
	shows '^CPU time saved: about'
	expect_equal "$(screen | sed -n 24p)" 'q quits. Arrows and page keys scroll: 1 to 5 of 9 volumes'
	tmux send-keys NPage
	eventually shows '5 to 9 of 9'
	tmux resize-window -x 100 -y 40
	eventually shows '^q quits$'
	expect_equal "$(screen | grep -c '^idle') $(screen | sed -n 40p)" '8 q quits'
	tmux resize-window -x 12 -y 3
	eventually shows '^gpucrypt [0-9.]{3}$'
	tmux send-keys q
	eventually shows '^ended 0'
	stop_load
}

test_bench_draws_a_bar_on_a_terminal_and_an_interrupt_leaves_nothing() {
	start
	open_at data 0
	open_terminal "bash -c 'trap : INT; gpucrypt bench data --seconds 41; echo status \$?; sleep 1000'"
	eventually shows '^Measuring \[#+ +\] +[0-9]+%'
	eventually is cpu_bypassed -gt 0
	tmux send-keys C-c
	eventually shows 'status 130'
	local before
	before=$(counter offloaded)
	use data
	expect offloaded -ge $((before + 500))
	expect resets -eq 0
}

# add_volumes FIRST LAST: dmsetup takes about 700 at most.
add_volumes() {
	local number key
	key=$(xxd -p -c 64 "$KEY")
	for ((number = $1; number <= $2; number++)); do
		printf 'v%s,,,,0 8 crypt aes-xts-plain64 %s 0 %s 0;' $number "$key" "$DISK"
	done | sed 's/;$//' | dmsetup create --concise
}

# cost COMMAND...: its reads and the bytes that they gave, which unlike its time depend on no load.
cost() {
	local started=$EPOCHREALTIME
	bash -c '"$@" >/tmp/out && sed -n "s/^\(syscr\|rchar\): //p" /proc/$$/io' - "$@" | xargs
	echo "$*: $(grep -c '^ *v[0-9]' /tmp/out) volumes, $(((${EPOCHREALTIME/./} - ${started/./}) / 1000)) ms" >&2
}

test_status_and_top_cost_no_more_than_in_proportion_to_the_volumes() {
	local most few many command
	most=$(by_effort 100 1000)
	load_module
	add_volumes 1 $((most / 4))
	few=$(cost gpucrypt status && cost gpucrypt top --count 1 --interval 50ms)
	add_volumes $((most / 4 + 1)) $((most / 2))
	add_volumes $((most / 2 + 1)) "$most"
	many=$(cost gpucrypt status && cost gpucrypt top --count 1 --interval 50ms)
	expect_equal "$(grep -c '^ *v[0-9]' /tmp/out)" "$most"
	read -ra few <<<"${few//$'\n'/ }"
	read -ra many <<<"${many//$'\n'/ }"
	for command in 0 1 2 3; do ((many[command] <= 4 * few[command])); done
	dmsetup remove_all
}
