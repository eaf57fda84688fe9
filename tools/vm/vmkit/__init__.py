# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Builds the test guest from Debian's packages."""
