// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What the guest's tests cannot do with stock programs. Each throws when its check fails.
#pragma once

#include <string>
#include <vector>

namespace gpucrypt::test {

using Arguments = std::vector<std::string>;

/// [CIPHER]: on the host, prints a sample of the published vectors.
void export_vectors(const Arguments& arguments);
/// FILE: sends those through libkcapi, and prints how many there were.
void kcapi_vectors(const Arguments& arguments);
/// STEP_US LAST_US: lone requests, with ever longer gaps between them.
void sweep_gaps(const Arguments& arguments);

/// Two asynchronous reads from one CBC socket; prints their results and the bytes.
void paired_reads(const Arguments& arguments);

/// read|write SECTOR_BYTES SEED odd|huge VOLUME...: the same data, in the first 128 KiB of each.
void scattered_io(const Arguments& arguments);
/// VOLUME: writes 128 KiB that another thread keeps changing, and checks what arrived.
void changing_write(const Arguments& arguments);
/// VOLUME BYTES: has the block layer write zeros.
void zero_out(const Arguments& arguments);

/// PID KEY MARKER: prints what the worker's arena holds of an AES-256-XTS key and a text.
void search_arena(const Arguments& arguments);

/// PASSPHRASE HASH DATA CONTAINER: with AES-Twofish-Serpent, by the reference libraries.
void make_truecrypt_container(const Arguments& arguments);

/// FOLDER: gives it an fscrypt policy whose ciphers are templates over cbc(aes).
void encrypt_folder(const Arguments& arguments);

/// Checks the error code of each bad attach.
void bad_attach(const Arguments& arguments);

/// VERSION [wrong]: a third party's worker, which is right until SIGUSR1.
void stretch_worker(const Arguments& arguments);

/// MIB: fills memory, prints a line, and checks the memory at SIGTERM.
void hold_pattern(const Arguments& arguments);

}  // namespace gpucrypt::test
