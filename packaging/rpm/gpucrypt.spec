# SPDX-License-Identifier: GPL-2.0-only OR MIT
%global debug_package %{nil}
%global units /usr/lib/systemd/system
%global workers gpucrypt.target

Name:           gpucrypt
Version:        0.4.0
Release:        1%{?dist}
Summary:        Disk encryption for the Linux kernel on a GPU
License:        GPL-2.0-only OR MIT
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64
BuildRequires:  gcc-c++ cmake ninja-build cli11-devel fmt-devel json-devel
BuildRequires:  libgcrypt-devel cryptsetup-devel device-mapper-devel libblkid-devel systemd-devel
BuildRequires:  libmount-devel ncurses-devel
Recommends:     %{name}-dkms

%description
gpucrypt lets unmodified dm-crypt and eCryptfs use an NVIDIA GPU for AES,
Serpent, Twofish, Camellia and SM4. It falls back on the CPU whenever that is
faster or the GPU fails.

This package has the workers, the agent for virtual machines, and the
gpucrypt command. A worker needs NVIDIA's driver.

%package dkms
Summary:        Source of the kernel module of gpucrypt
BuildArch:      noarch
Requires:       dkms
Recommends:     kernel-devel-matched

%description dkms
DKMS builds this module for each kernel, and dracut puts it in the initramfs.

%package devel
Summary:        Library for GPU services of your own
Requires:       fmt-devel

%description devel
With this, another kernel module can have a GPU do work of its own.

%prep
%setup -q

%build
cmake -S . -B build -G Ninja -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_LIBDIR=%{_lib} \
    -DCMAKE_INSTALL_SBINDIR=%{_sbindir} -DGPUCRYPT_TESTS=OFF -DGPUCRYPT_ARCHITECTURES=all \
    -DGPUCRYPT_INITRAMFS=dracut %{?cmake_options}
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build --strip

%post
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
    if [ "$1" = 1 ]; then systemctl enable --now %{workers}; else systemctl try-restart %{workers}; fi
fi || :

%preun
[ "$1" != 0 ] || systemctl disable --now %{workers} || :

%preun dkms
dkms remove %{name}/%{version} --all || :

%postun dkms
[ "$1" != 0 ] || dracut --regenerate-all --force || :

# After the old release's scripts, which remove its module.
%posttrans dkms
for headers in /lib/modules/*/build/Makefile; do
    [ ! -e "$headers" ] || dkms install %{name}/%{version} -k "$(echo "$headers" | cut -d / -f 4)" || :
done
dracut --regenerate-all --force || :

%files
%license LICENSE
%dir %{_sysconfdir}/gpucrypt
%config(noreplace) %{_sysconfdir}/gpucrypt/*.conf
%{_bindir}/gpucrypt
%{_bindir}/gpucrypt-disk-bench
%{_sbindir}/gpucryptd
%{_sbindir}/gpucrypt-guest
%{_sbindir}/gpucrypt-parity
%{units}/gpucrypt*
%{units}/sleep.target.wants/gpucrypt-sleep.service
/usr/lib/udev/rules.d/*.rules
%{_datadir}/bash-completion/completions/*
%{_datadir}/gpucrypt
%exclude %{_datadir}/gpucrypt/initramfs-*
%doc %{_datadir}/doc/gpucrypt
%exclude %{_datadir}/doc/gpucrypt/examples
%{_mandir}/man?/*

%files dkms
%license LICENSE
%{_usrsrc}/%{name}-%{version}
%{_includedir}/gpucrypt/kernel
%{_datadir}/gpucrypt/initramfs-*
/usr/lib/dracut/modules.d/50gpucrypt
/usr/lib/modprobe.d/gpucrypt.conf

%files devel
%{_includedir}/gpucrypt/worker.h
%{_libdir}/libgpucrypt-worker.a
%{_libdir}/cmake/gpucrypt
%doc %{_datadir}/doc/gpucrypt/examples

%changelog
* Sat Jan 02 2027 The gpucrypt project <gpucrypt@gpucrypt.invalid> - 0.4.0-1
- See packaging/debian/changelog in the source.
