// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/selftest/known_answers.h"

#include <algorithm>

namespace gpucrypt {
namespace {

struct KnownAnswer {
    Op encrypt;
    Op decrypt;
    const char* key;
    const char* iv;
    const char* plaintext;
    const char* ciphertext;
};

// From NIST's Cryptographic Algorithm Validation Program, and for CTR from RFC 3686.
constexpr KnownAnswer answers[] = {
    {Op::xts_encrypt, Op::xts_decrypt,
     "a1b90cba3f06ac353b2c343876081762090923026e91771815f29dab01932f2f",
     "4faef7117cda59c66e4b92013e768ad5", "ebabce95b14d3c8d6fb350390790311c",
     "778ae8b43cb98d5a825081d5be471c63"},
    {Op::xts_encrypt, Op::xts_decrypt,
     "266c336b3b01489f3267f52835fd92f674374b88b4e1ebd2d36a5f457581d9d0"
     "42c3eef7b0b7e5137b086496b4d9e6ac658d7196a23f23f036172fdb8faee527",
     "06b209a7a22f486ecbfadb0f3137ba42",
     "ca7d65ef8d3dfad345b61ccddca1ad81de830b9e86c7b426d76cb7db766852d9"
     "81c6b21409399d78f42cc0b33a7bbb06",
     "c73256870cc2f4dd57acc74b5456dbd776912a128bc1f77d72cdebbf270044b7"
     "a43ceed29025e1e8be211fa3c3ed002d"},
    {Op::cbc_encrypt, Op::cbc_decrypt, "0700d603a1c514e46b6191ba430a3a0c",
     "aad1583cd91365e3bb2f0c3430d065bb",
     "068b25c7bfb1f8bdd4cfc908f69dffc5ddc726a197f0e5f720f730393279be91",
     "c4dc61d9725967a3020104a9738f23868527ce839aab1752fd8bdb95a82c4d00"},
    {Op::cbc_encrypt, Op::cbc_decrypt, "eab3b19c581aa873e1981c83ab8d83bbf8025111fb2e6b21",
     "f3d6667e8d4d791e60f7505ba383eb05",
     "9d4e4cccd1682321856df069e3f1c6fa391a083a9fb02d59db74c14081b3acc4",
     "51d44779f90d40a80048276c035cb49ca2a47bcb9b9cf7270b9144793787d53f"},
    {Op::cbc_encrypt, Op::cbc_decrypt,
     "dce26c6b4cfb286510da4eecd2cffe6cdf430f33db9b5f77b460679bd49d13ae",
     "fdeaa134c8d7379d457175fd1a57d3fc",
     "50e9eee1ac528009e8cbcd356975881f957254b13f91d7c6662d10312052eb00",
     "2fa0df722a9fd3b64cb18fb2b3db55ff2267422757289413f8f657507412a64c"},
    {Op::ecb_encrypt, Op::ecb_decrypt, "edfdb257cb37cdf182c5455b0c0efebb", "",
     "1695fe475421cace3557daca01f445ff", "7888beae6e7a426332a7eaa2f808e637"},
    {Op::ecb_encrypt, Op::ecb_decrypt, "61396c530cc1749a5bab6fbcf906fe672d0c4ab201af4554", "",
     "60bcdb9416bac08d7fd0d780353740a5", "24f40c4eecd9c49825000fcb4972647a"},
    {Op::ecb_encrypt, Op::ecb_decrypt,
     "cc22da787f375711c76302bef0979d8eddf842829c2b99ef3dd04e23e54cc24b", "",
     "ccc62c6b0a09a671d64456818db29a4d", "df8634ca02b13a125b786e1dce90658b"},
    {Op::ctr, Op::ctr, "7691be035e5020a8ac6e618529f9a0dc", "00e0017b27777f3f4a1786f000000001",
     "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
     "20212223",
     "c1cf48a89f2ffdd9cf4652e9efdb72d74540a42bde6d7836d59a5ceaaef31053"
     "25b2072f"},
    {Op::ctr, Op::ctr, "02bf391ee8ecb159b959617b0965279bf59b60a786d3e0fe",
     "0007bdfd5cbd60278dcc091200000001",
     "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
     "20212223",
     "96893fc55e5c722f540b7dd1ddf7e758d288bc95c69165884536c811662f2188"
     "abee0935"},
    {Op::ctr, Op::ctr, "ff7a617ce69148e4f1726e2f43581de2aa62d9f805532edff1eed687fb54153d",
     "001cc5b751a51d70a1c1114800000001",
     "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
     "20212223",
     "eb6c52821d0bbbf7ce7594462aca4faab407df866569fd07f48cc0b583d6071f"
     "1ec0e6b8"},
};

struct KnownBlocks {
    CipherId cipher;
    BlockVector data;
    BlockVector tweak;
};

/// From the ciphers' authors and the NESSIE project, and for SM4 from draft-ribose-cfrg-sm4.
std::vector<KnownBlocks> known_blocks() {
    return {
        {CipherId::serpent,
         {"ffeeddccbbaa99887766554433221100", "1032547698badcfeefcdab8967452301",
          "d5baa00a4bb9d8a7c981c8dc90d89d92"},
         {"80000000000000000000000000000000", "00000000000000000000000000000000",
          "264e5481eff42a4606abda06c0bfda3d"}},
        {CipherId::serpent,
         {"00112233445566778899aabbccddeeffffeeddccbbaa99887766554433221100",
          "1032547698badcfeefcdab8967452301", "93df9a3cafe387bd999eebe393a17fca"},
         {"000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f",
          "3da46ffa6f4d6f30cd258333e5a61369", "00112233445566778899aabbccddeeff"}},
        {CipherId::twofish,
         {"9f589f5cf6122c32b6bfec2f2ae8c35a", "d491db16e7b1c39e86cb086b789f5419",
          "019f9809de1711858faac3a3ba20fbc3"},
         {"d491db16e7b1c39e86cb086b789f5419", "019f9809de1711858faac3a3ba20fbc3",
          "6363977de839486297e661c6c9d668eb"}},
        {CipherId::twofish,
         {"d43bb7556ea32e46f2a282b7d45b4e0d57ff739d4dc92c1bd7fc01700cc8216f",
          "90afe91bb288544f2c32dc239b2635e6", "6cb4561c40bf0a9705931cb6d408e7fa"},
         {"0000000000000000000000000000000000000000000000000000000000000000",
          "00000000000000000000000000000000", "57ff739d4dc92c1bd7fc01700cc8216f"}},
        {CipherId::camellia,
         {"0123456789abcdeffedcba9876543210", "0123456789abcdeffedcba9876543210",
          "67673138549669730857065648eabe43"},
         {"01010101010101010101010101010101", "01010101010101010101010101010101",
          "637084cb1120d6f25db618893040aa27"}},
        {CipherId::camellia,
         {"0123456789abcdeffedcba987654321000112233445566778899aabbccddeeff",
          "0123456789abcdeffedcba9876543210", "9acc237dff16d76c20ef7c919e3a7509"},
         {"0101010101010101010101010101010101010101010101010101010101010101",
          "01010101010101010101010101010101", "438d0c2e7e86869b56eba23b66086a01"}},
        {CipherId::sm4,
         {"0123456789abcdeffedcba9876543210", "0123456789abcdeffedcba9876543210",
          "681edf34d206965e86b3e94f536e4246"},
         {"fedcba98765432100123456789abcdef", "000102030405060708090a0b0c0d0e0f",
          "f766678f13f01adeac1b3ea955adb594"}},
    };
}

Iv iv_from(const std::string& hex) {
    Iv iv{};
    std::ranges::copy(from_hex(hex), iv.begin());
    return iv;
}

std::array<Vector, 2> both_ways(const Message& encryption, Op decrypt, const Bytes& ciphertext) {
    return {{{encryption, ciphertext},
             {{decrypt, encryption.key, encryption.iv, ciphertext, encryption.cipher},
              encryption.data}}};
}

}  // namespace

std::array<Vector, 2> xts_vectors_from(CipherId cipher, const BlockVector& data,
                                       const BlockVector& tweak) {
    const auto masked = [mask = from_hex(tweak.ciphertext)](const std::string& hex) {
        Bytes block = from_hex(hex);
        std::ranges::transform(block, mask, block.begin(), std::bit_xor());
        return block;
    };
    return both_ways({Op::xts_encrypt, from_hex(data.key + tweak.key), iv_from(tweak.plaintext),
                      masked(data.plaintext), cipher},
                     Op::xts_decrypt, masked(data.ciphertext));
}

std::size_t check_known_answers(Engine& engine) {
    std::vector<Message> messages;
    std::vector<Bytes> expected;
    const auto add = [&](const std::array<Vector, 2>& vectors) {
        for (const Vector& vector : vectors) {
            messages.push_back(vector.message);
            expected.push_back(vector.expected);
        }
    };
    for (const KnownAnswer& answer : answers) {
        add(both_ways(
            {answer.encrypt, from_hex(answer.key), iv_from(answer.iv), from_hex(answer.plaintext)},
            answer.decrypt, from_hex(answer.ciphertext)));
    }
    for (const KnownBlocks& blocks : known_blocks()) {
        add(xts_vectors_from(blocks.cipher, blocks.data, blocks.tweak));
    }
    Loopback loopback(engine, {1, default_ring_depth, 1, 0});
    loopback.crypt(messages);
    for (std::size_t i = 0; i < messages.size(); ++i) {
        if (messages[i].data != expected[i]) {
            throw Distrusted(fmt::format(
                "the {} engine on {} gave a wrong {} result: do not use it", engine.info().name,
                engine.info().device, messages[i].operation().name()));
        }
    }
    return messages.size();
}

}  // namespace gpucrypt
