# SPDX-License-Identifier: GPL-2.0-only OR MIT
obj-m += crypto_provider/
obj-$(GPUCRYPT_TEST_MODULE) += tests/kmod/
