#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Runs at each boot of the Debian guest. `manual NAME` runs the example under that heading.
set -eEuo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND"; journalctl -b -n 40 --no-pager' ERR
export DEBIAN_FRONTEND=noninteractive HOME=/root
stats=/sys/class/misc/gpucrypt/stats
load=(--name=load --filename=/srv/data/file --size=8m --bs=16k --direct=1 --ioengine=libaio
	--iodepth=16 --serialize_overlap=1 --verify=crc32c --verify_fatal=1
	--verify_state_save=0 --output-format=terse)
ln -s vdb /dev/sdX
cd /mnt

# manual NAME [ANSWERS]. By default "y" is the answer to every question, and the passphrase.
manual() {
	echo "== $1, at $SECONDS s"
	bash -ex "/mnt/manual/$1" < <(trap - ERR && yes "${2:-y}" 2>/dev/null)
}

expect_offload() {
	local before
	before=$(<$stats/offloaded)
	timeout 120 sh -c "until [ \$(cat $stats/offloaded) -gt $((before + 100)) ]; do sleep 1; done"
}

stage_install() {
	plain_on early --cipher aes-xts-plain64 --key-size 512
	manual install-it
	manual debian
	dkms status | grep 'gpucrypt.*installed'
	# DKMS does this for each new kernel, and complains if it fails.
	make -C "/lib/modules/$(uname -r)/build" M="$(echo /usr/src/gpucrypt-*)" clean
	manual options
	[[ $(gpucrypt doctor || true) == *'cannot use it: early.'* ]]
	# The next example expects a healthy machine.
	cryptsetup close early
	manual checking-it
	check_getting_started
	check_the_example
	systemctl stop gpucrypt.target
	rmmod gpucrypt
	plain_on early --cipher aes-xts-plain64 --key-size 512
	systemctl start gpucrypt.target
	gpucrypt wait
	manual parameters
	manual dm-crypt-and-luks
	manual volumes-that-are-already-open
	printf y >/etc/data.key
	chmod 600 /etc/data.key
	mkdir /srv/data
	echo 'data /dev/vdb /etc/data.key luks' >>/etc/crypttab
	echo '/dev/mapper/data /srv/data ext4 defaults 0 0' >>/etc/fstab
	manual will-it-help
	manual measuring-the-gain
	manual pausing
	check_tcplay
	manual a-setting-for-each-volume
	manual settings-that-last
	check_kinds_of_volume
}

# With the stack that VeraCrypt makes for AES-Twofish-Serpent, and with udev.
check_getting_started() {
	local below layer name worker
	truncate -s 8M /var/vault.hc
	below=$(losetup --find --show /var/vault.hc)
	for layer in aes_1 twofish_0 serpent; do
		name=veracrypt1${layer#"${layer%_*}"}
		dmsetup create "$name" --table "0 16384 crypt ${layer%_*}-xts-plain64 $(sha512sum <<<$layer | cut -c -128) 0 $below 0"
		below=/dev/mapper/$name
	done
	mkfs.ext4 -q "$below"
	mount --mkdir "$below" /media/veracrypt1
	manual open-your-volume | tee /tmp/out
	grep -qx '    AES-Twofish-Serpent, in /var/vault.hc, mounted on /media/veracrypt1' /tmp/out
	manual measure-it | tee /tmp/out
	grep -q '^AES-Twofish-Serpent  *deep queue' /tmp/out
	worker=$(pidof gpucryptd)
	manual go-back
	[[ $(grep -v '^#' /etc/gpucrypt/volumes.conf) == *'/var/vault.hc default' && $(</sys/class/misc/gpucrypt/last_end) == paused ]]
	[[ $(pidof gpucryptd) == "$worker" ]]
	umount /media/veracrypt1
	dmsetup remove --retry veracrypt1 veracrypt1_0 veracrypt1_1
	losetup --detach-all
}

# udev alone gives it the saved setting when it opens again.
check_tcplay() {
	local loop
	cp /mnt/container.tc /var
	loop=$(losetup --find --show /var/container.tc)
	echo secret | tcplay --map tc --device "$loop"
	expect_volume tc 'AES-Twofish-Serpent, in /var/container.tc'
	gpucrypt wait
	gpucrypt bench tc --seconds 1 | tee --append /dev/stderr | grep -E 'one stream.* [1-9][0-9]+%'
	gpucrypt set tc never --save
	udevadm settle
	tcplay --unmap tc
	echo secret | tcplay --map again --device "$loop"
	udevadm settle
	[[ $(gpucrypt status again | grep -c "layer .*never by '/var/container.tc never'") == 3 ]]
	gpucrypt set again default --save
	tcplay --unmap again
	losetup --detach "$loop"
}

# Its worker was built on the host, if that has nvcc.
check_the_example() (
	local served='offloaded=[0-9]{3} '
	apt-get install --yes ./build/gpucrypt-dev_*.deb
	cp -r /usr/share/doc/gpucrypt/examples/page_hashes /tmp
	cd /tmp/page_hashes
	mkdir build
	if [[ -e /mnt/page-hashes ]]; then
		echo 'exec /mnt/page-hashes --engine emulated' >build/page-hashes
	else
		echo 'exec sleep infinity' >build/page-hashes
		served='cpu_no_worker=200 '
	fi
	chmod +x build/page-hashes
	echo always >/sys/module/gpucrypt/parameters/offload
	# The counters go with the service's last holder, so they are read beside the manual's status.
	# shellcheck disable=SC2317
	gpucrypt() { command gpucrypt "$@" && cp /proc/driver/gpucrypt-services counters; }
	export -f gpucrypt
	manual running-the-example
	grep -E "^service=page-hashes .* $served.*mismatches=0" counters
	timeout 60 sh -c 'while grep -q page-hashes /proc/driver/gpucrypt-services; do sleep 1; done'
	echo auto >/sys/module/gpucrypt/parameters/offload
)

# expect_volume NAME PATTERN
expect_volume() { gpucrypt status "$1" | tee --append /dev/stderr | tr -d '\n' | grep -qE "$2"; }

luks_on() {
	cryptsetup luksFormat --batch-mode --pbkdf pbkdf2 --pbkdf-force-iterations 1000 \
		--key-file /etc/data.key "${@:2}" "$1"
}

plain_on() {
	truncate -s 4M "/var/$1.img"
	cryptsetup open --type plain --key-file /dev/urandom "${@:2}" "/var/$1.img" "$1"
}

# udev alone has given these their settings.
check_kinds_of_volume() {
	truncate -s 20M /var/root.img /var/sealed.img
	luks_on /var/root.img --cipher serpent-xts-plain64
	echo 'root /var/root.img /etc/data.key luks' >>/etc/crypttab
	cryptsetup open --key-file /etc/data.key /var/root.img root
	luks_on /var/sealed.img --integrity hmac-sha256 --sector-size 4096
	cryptsetup open --key-file /etc/data.key /var/sealed.img sealed
	plain_on essiv --cipher aes-cbc-essiv:sha256 --key-size 256
	plain_on foreign --cipher serpent-cbc-plain64 --key-size 256
	grep -q 'algorithm=xts-serpent offload=never offloaded=0 ' /proc/driver/gpucrypt
	grep -q 'algorithm=cbc-aes offload=default' /proc/driver/gpucrypt

	expect_volume early 'opened before the module loaded.*driver xts-aes-aesni'
	expect_volume root 'set to never.*driver gpu-xts-serpent'
	expect_volume sealed 'on the CPU, because it is authenticated'
	expect_volume essiv 'offloaded.*512-byte sectors, driver gpu-cbc-aes'
	expect_volume foreign 'lacks its cipher'
	manual which-volumes-use-it
}

check_settings_outlasted_the_reboot() {
	systemctl start systemd-cryptsetup@root
	dd if=/dev/urandom of=/dev/mapper/root bs=64k count=4 oflag=direct
	grep -q 'algorithm=xts-serpent offload=never offloaded=0 ' /proc/driver/gpucrypt
	grep -q 'algorithm=xts-aes offload=always' /proc/driver/gpucrypt
	expect_volume data ': offloaded'
	systemctl stop systemd-cryptsetup@root
	sed -i /^root/d /etc/crypttab

	echo 'root nevr' >/etc/gpucrypt/volumes.conf
	if systemctl restart gpucryptd@0; then false; fi
	[[ $(gpucrypt doctor || true) == *'volumes.conf, line 1'* ]]
	: >/etc/gpucrypt/volumes.conf
	gpucrypt apply
	systemctl restart gpucryptd@0
	gpucrypt wait
}

check_host_worker() {
	gpucrypt wait --workers 2
	systemctl is-active gpucrypt-guest
	systemctl stop gpucrypt-guest
}

check_worker_for_guests() {
	local pid
	useradd --system libvirt-qemu
	echo 'OPTIONS="--engine emulated"' | tee /etc/gpucrypt/guest-vm{1,2}.conf
	manual on-the-host
	systemctl start gpucryptd-guest@vm2
	pid=$(systemctl show --value --property MainPID gpucryptd-guest@vm1)
	[[ -S /run/gpucrypt/vm1/link && $(stat -c '%s %U' /dev/shm/gpucrypt-vm1) == '33554432 libvirt-qemu' ]]
	[[ $(ls "/proc/$pid/root/dev/shm") == gpucrypt-vm1 && $(ls "/proc/$pid/root/run/gpucrypt") == vm1 ]]
	systemctl disable --now gpucryptd-guest@vm{1,2}
}

check_other_users() (
	cd /tmp
	head -c 300000 /dev/urandom >plain
	echo auto >/sys/module/gpucrypt/parameters/offload
	manual kcapi-enc | grep -xE '[0-9]+' >counts
	(($(tail -n 1 counts) > $(head -n 1 counts)))
	echo always >/sys/module/gpucrypt/parameters/offload
	# The generic driver writes what release 0.1.0 did.
	export iv=000102030405060708090a0b0c0d0e0f
	rm sealed opened
	kcapi-enc --encrypt --cipher 'xts(ecb(aes-generic))' --keyfd 3 --iv $iv -i plain -o sealed 3<key
	zcat /usr/share/doc/gpucrypt/changelog.gz | sed -n '/kcapi-enc --decrypt/,/3<key/p' | bash -ex
	cmp plain opened
	# Its passphrase must come from a terminal, and script lasts as long as its input.
	timeout 120 sh -c 'until sleep 2 && [ -e mounted ]; do echo y; done' |
		script -qec 'bash -ex /mnt/manual/ecryptfs && touch mounted' /dev/null
	manual counters
)

# expect_file_system VOLUME UUID: a worker decrypts it.
expect_file_system() {
	local before
	before=$(<$stats/offloaded)
	[[ $(blkid --probe --output value --match-tag UUID "/dev/mapper/$1") == "$2" ]]
	(($(<$stats/offloaded) > before))
	expect_volume "$1" ': offloaded'
}

# The images, with their passphrases and UUIDs, are from cryptsetup's tests.
check_foreign_volumes() (
	cd /tmp
	cp /mnt/vc_1-sha512-xts-aes-twofish-serpent container.hc
	ln -s "$(losetup --find --show /mnt/bitlk-aes-xts-128.img)" /dev/sdX1
	manual veracrypt-truecrypt-and-bitlocker $'aaaaaaaaaaaa\nanaconda'
	udevadm settle
	expect_file_system vault DEAD-BABE
	expect_volume vault 'AES-Twofish-Serpent, in /tmp/container.hc'
	expect_file_system windows 68844E71844E41B4
	cryptsetup close vault
	cryptsetup close windows
	losetup --detach /dev/sdX1
)

# It waits in ppoll, which is system call 271, and has no thread that spins.
check_idle_worker_sleeps() {
	local process
	process=/proc/$(systemctl show --value --property MainPID gpucryptd@0)
	timeout 120 sh -c "until grep -q '^271 ' $process/syscall && ! grep -q '^State:.R' $process/task/*/status; do
		sleep 1; done"
	[[ $(journalctl -b --unit 'gpucryptd*') != *'running without'* ]]
}

expect_ciphers_in_the_initramfs() {
	local name contents
	contents=$(lsinitramfs "/boot/initrd.img-$(uname -r)")
	for name in serpent twofish camellia; do
		[[ $contents == *"/${name}_generic.ko"* ]]
		grep -q "/$name.*avx" <<<"$contents"
		grep -q "^driver *: gpu-xts-$name" /proc/crypto
	done
}

stage_operate() {
	local fio old_worker
	expect_ciphers_in_the_initramfs
	check_host_worker
	gpucrypt doctor
	check_settings_outlasted_the_reboot
	check_idle_worker_sleeps
	check_worker_for_guests
	check_other_users
	check_foreign_volumes
	manual on-your-own-machine

	fio "${load[@]}" --rw=write >/dev/null
	# The emulated worker shares one CPU with DKMS, so a heavier load would starve the upgrade.
	fio "${load[@]}" --rw=randwrite --verify_backlog=64 --time_based --runtime=2h \
		--rate_iops=5 >/tmp/fio &
	fio=$!
	expect_offload
	systemctl restart gpucryptd@0
	expect_offload
	manual several-gpus
	systemctl disable --now gpucryptd@1
	expect_offload

	echo 'OPTIONS="--engine emulated"' >/etc/default/gpucrypt-parity
	manual the-parity-service
	timeout 60 sh -c 'until grep "^service=parity .* workers=1 " /proc/driver/gpucrypt-services; do
		sleep 1; done'

	echo "== the upgrade, at $SECONDS s"
	old_worker=$(pidof gpucryptd)
	apt-get install --yes ./newer/*.deb
	gpucrypt wait
	[[ $(pidof gpucryptd) != "$old_worker" ]]
	grep gpucrypt_service_get "/var/lib/dkms/gpucrypt/kernel-$(uname -r)-$(uname -m)/module/Module.symvers"
	expect_offload
	manual upgrading-and-removing
	[[ ! $(pidof gpucryptd || true) && ! -e /etc/gpucrypt/gpucryptd.conf ]]
	kill $fio
	wait $fio || true
	[[ $(grep '^3;' /tmp/fio | cut -d';' -f5) == 0 ]]
}

stage_read_without() {
	[[ ! -e /sys/module/gpucrypt ]]
	fio "${load[@]}" --rw=read >/dev/null
	umount /srv/data
	manual a-header-that-names-the-driver
}

stage=$(</mnt/stage)
"stage_$stage"
cp /initrd.img /mnt/initrd.img
echo "passed $stage"
