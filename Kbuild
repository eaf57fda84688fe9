# SPDX-License-Identifier: GPL-2.0-only OR MIT
obj-m += crypto_provider/

# Not obj-$(...): `make clean` enters the folders of obj- too, and DKMS's copy has no tests.
ifdef GPUCRYPT_TEST_MODULE
obj-m += examples/parity/ tests/kmod/
export GPUCRYPT_INCLUDE := $(src)/crypto_provider/include
endif
