// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <fcntl.h>
#include <linux/fscrypt.h>
#include <sys/ioctl.h>

#include <array>

#include "gpu_worker/support/unique_fd.h"
#include "tests/guest/helper/helper.h"

namespace gpucrypt::test {

void encrypt_folder(const Arguments& arguments) {
    constexpr std::size_t key_bytes = 32;
    const UniqueFd folder(::open(arguments.at(0).c_str(), O_RDONLY | O_CLOEXEC));
    // The key follows the request, and is all zeros.
    alignas(fscrypt_add_key_arg) std::array<char, sizeof(fscrypt_add_key_arg) + key_bytes> room{};
    auto* request = reinterpret_cast<fscrypt_add_key_arg*>(room.data());
    request->key_spec.type = FSCRYPT_KEY_SPEC_TYPE_IDENTIFIER;
    request->raw_size = key_bytes;
    checked(::ioctl(folder.get(), FS_IOC_ADD_ENCRYPTION_KEY, request), "add a key");

    fscrypt_policy_v2 policy{};
    policy.version = FSCRYPT_POLICY_V2;
    policy.contents_encryption_mode = FSCRYPT_MODE_AES_128_CBC;
    policy.filenames_encryption_mode = FSCRYPT_MODE_AES_128_CTS;
    std::ranges::copy(request->key_spec.u.identifier, policy.master_key_identifier);
    checked(::ioctl(folder.get(), FS_IOC_SET_ENCRYPTION_POLICY, &policy), "set a policy");
}

}  // namespace gpucrypt::test
