# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What the packages give to the generators of an initramfs. test_distributions.py boots it."""

import pytest
from conftest import REPO

BOOT = REPO / "packaging/boot"


@pytest.mark.parametrize("hooks", ["(base udev\nencrypt)", '"base udev encrypt"'])
def test_mkinitcpios_hooks_may_be_an_array_or_a_string(run, hooks):
    script = f'HOOKS={hooks}; source "$0"; printf "%s," "${{HOOKS[@]}}"'
    shown = run("bash", "-c", script, BOOT / "mkinitcpio.conf").stdout
    assert shown == "base,udev,encrypt,gpucrypt,"


def test_the_owners_lines_for_modprobe_are_copied_and_no_others(run, tmp_path):
    folder = tmp_path / "etc/modprobe.d"
    folder.mkdir(parents=True)
    (folder / "a.conf").write_text("options snd x=1\n# blacklist gpucrypt\n\tblacklist\tgpucrypt")
    (folder / "b c.conf").write_text("blacklist gpucrypt_x\noptions gpucrypt \\\n offload=never\n")
    (folder / "c.conf.bak").write_text("install gpucrypt /bin/false\n")
    result = run(BOOT / "initramfs-settings", tmp_path)
    assert result.returncode == 0
    assert result.stdout == "\tblacklist\tgpucrypt\noptions gpucrypt  offload=never\n"
