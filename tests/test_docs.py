# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The manual names what exists."""

import hashlib
import re

from conftest import REPO

PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md"))]


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                assert anchor in [re.sub("[.,]", "", text).replace(" ", "-") for text in headings]


def test_every_counter_and_parameter_is_in_the_reference():
    module = REPO / "crypto_provider"
    names = re.findall(r'\] = "(\w+)"', (module / "common/stats.c").read_text())
    sources = "".join(file.read_text() for file in module.rglob("*.c"))
    names += re.findall(r"^(?:module_param\w*|PRIORITY_PARAM)\((\w+)", sources, re.M)
    reference = (REPO / "docs/reference.md").read_text()
    assert len(names) > 30
    assert [name for name in names if f"`{name}`" not in reference] == []


def test_the_tests_that_it_names_exist():
    suites = "".join(path.read_text() for path in (REPO / "tests/guest/suites").iterdir())
    names = re.findall(r"`(\w+(?:_\w+){4,})`", (REPO / "docs/testing.md").read_text())
    assert names
    assert [name for name in names if f"test_{name}()" not in suites] == []


def test_each_example_for_an_installed_system_is_run_in_the_debian_guest():
    need_the_source = {"under-dm-crypt", "other-distributions"}
    need_the_source |= {"on-a-gpu-host-with-no-packages", "building-the-example", "speed"}
    stages = "".join(file.read_text() for file in (REPO / "tests/packages").iterdir())
    run = set(re.findall(r"manual[ /]([a-z0-9-]+)", stages))
    for page in PAGES[1:]:
        for section in page.read_text().split("\n## ")[1:]:
            name = re.sub(r"\W+", "-", section.splitlines()[0].lower())
            assert name in need_the_source or section.count("```sh") == (name in run), name


def test_the_version_is_the_same_everywhere(run):
    version = run("gpucrypt", "--version").stdout.split()[1]
    assert f"gpucrypt ({version})" in (REPO / "packaging/debian/changelog").read_text()
    assert f"Version:        {version}\n" in (REPO / "packaging/rpm/gpucrypt.spec").read_text()
    assert f"pkgver={version}\n" in (REPO / "packaging/arch/PKGBUILD").read_text()
    assert f"gpucrypt/{version}" in (REPO / "docs/install.md").read_text()


def test_the_shipped_settings_are_as_released():
    """After any change, even to a comment, dpkg stops an upgrade and offers to replace the user's
    file, with every `never` in it."""
    released = {"gpucryptd.conf": "9f3dc25c6cde347d", "volumes.conf": "7ed11cb97d2cc352"}
    for name, digest in released.items():
        shipped = (REPO / "packaging" / name).read_bytes()
        assert hashlib.sha256(shipped).hexdigest().startswith(digest), name
