# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""dm-crypt and eCryptfs at native speed, in User-Mode Linux. See docs/performance.md."""
