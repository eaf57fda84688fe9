// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/settings/saving.h"

#include <gmock/gmock.h>

namespace gpucrypt::cli {
namespace {

std::string saved(const std::string& text, const std::string& name) {
    return with_setting(text, name, GPUCRYPT_OFFLOAD_NEVER);
}

TEST(Saving, AddsALineInTheFilesOwnStyle) {
    EXPECT_EQ(saved("", "data"), "data never\n");
    EXPECT_EQ(saved("# data auto", "data"), "# data auto\ndata never\n");
    EXPECT_EQ(saved("\xef\xbb\xbfroot auto\r\n", "/a b"),
              "\xef\xbb\xbfroot auto\r\n\"/a b\" never\r\n");
}

TEST(Saving, ChangesOnlyTheSettingsWordInEachOfItsLines) {
    EXPECT_EQ(saved("auto: AUTO # auto\n\n/dev/mapper/auto offload=auto\nx auto", "auto"),
              "auto: never # auto\n\n/dev/mapper/auto offload=never\nx auto");
}

TEST(Saving, KeepsAnyPathAsItIs) {
    for (const char* path :
         {"/a\" #b", "/\u201cquoted\u201d", "/no\u00a0break", "/x, y", "/\xff", "/a offload"}) {
        const Settings settings = parse_settings(saved("", path));
        EXPECT_TRUE(settings.errors.empty() && settings.rules.contains(path)) << path;
    }
}

TEST(Saving, RefusesWhatItCannotEditSafely) {
    EXPECT_THROW(saved("data \\\n auto\n", "data"), std::runtime_error);
    EXPECT_THROW(saved("root auto \\", "data"), std::runtime_error);
}

TEST(Names, ThatAShellWouldExpandAreErrorsAndNotLogicalVolumes) {
    for (const std::string name :
         {"~/vault.hc", "~", "$HOME/vault.hc", "./vault.hc", "../vault.hc"}) {
        EXPECT_EQ(parse_settings(name + " never").errors.size(), 1) << name;
    }
    EXPECT_TRUE(parse_settings("my.vg/root never").rules.contains("my.vg-root"));
}

}  // namespace
}  // namespace gpucrypt::cli
