# SPDX-License-Identifier: GPL-2.0-only OR MIT
# DKMS runs `make clean` in its fresh copy of the source, and complains if that fails.
clean:
