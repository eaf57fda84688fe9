// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/measure/forecast.h"

#include <numeric>

#include "crypto_provider/arena/row_copy.h"
#include "gpu_worker/support/noise.h"
#include "tools/cli/measure/gcrypt.h"
#include "tools/cli/measure/threads.h"

namespace gpucrypt::cli {
namespace {

// These are CPU times from the profile of one load on a Xeon: benchmarks/native serpent-nvme.
/// dm-crypt's for each request, and that with the module's beyond the copies.
constexpr double stock_request_ns = 65;
constexpr double offloaded_request_ns = 115;
/// For all ciphers but AES, the kernel's XTS is a template. It encrypts each tweak with scalar
/// code, and goes over the data twice more.
constexpr double template_request_ns = 240;
constexpr double template_ns_per_byte = 0.28;

/// For each thread: beyond its share of a cache.
constexpr std::size_t working_bytes = 32 << 20;

/// dm-crypt gives each piece of a request to one CPU.
constexpr double longest_piece = 128 * 1024;
constexpr double deep_bytes = 64 * 1024;

/// The layers of a volume work one after another, and share the GPU.
struct Layers {
    std::vector<PathCost> each;

    [[nodiscard]] double ns_for(double bytes) const {
        return std::transform_reduce(each.begin(), each.end(), 0.0, std::plus(),
                                     [&](const PathCost& one) { return one.ns_for(bytes); });
    }
    [[nodiscard]] double most_gbps() const {
        return 1 / std::transform_reduce(each.begin(), each.end(), 1e-9, std::plus(),
                                         [](const PathCost& one) { return 1 / one.most_gbps; });
    }
    [[nodiscard]] double deep_gbps(u32 threads) const {
        return threads * deep_bytes / ns_for(deep_bytes);
    }
};

/// The geometric mean of one job's GB/s over the usual requests and depths, on an NVMe disk.
double everyday_gbps(const Layers& cost, u32 threads) {
    constexpr std::pair<double, double> shapes[] = {{1024, 8}, {1024, 1}, {128, 2}, {64, 1}};
    constexpr double disk_gbps = 7;
    constexpr double disk_and_wake_ups_ns = 70'000;
    const double cpus = std::min(threads, 8U);
    double product = 1;
    for (const auto& [kib, depth] : shapes) {
        const double bytes = kib * 1024;
        const double piece = std::min(bytes, longest_piece);
        const double trip_ns = disk_and_wake_ups_ns + bytes / disk_gbps +
                               std::ceil(bytes / piece / cpus) * cost.ns_for(piece);
        product *= std::min({depth * bytes / trip_ns, disk_gbps, cpus * piece / cost.ns_for(piece),
                             cost.most_gbps()});
    }
    return std::pow(product, 1.0 / std::size(shapes));
}

/// Takes each of a thread's pages through a function from `make_work`, and returns its time for a
/// byte.
template <class MakeWork>
double ns_per_byte(std::vector<Bytes>& working_sets, double seconds, const MakeWork& make_work) {
    const u32 threads = working_sets.size();
    return threads / measure_gbps(threads, seconds, [&](u32 thread) {
               return [&set = working_sets[thread], work = make_work(), at = 0UL]() mutable {
                   constexpr u32 pages = 16;
                   for (u32 i = 0; i < pages; ++i, at = (at + GPUCRYPT_PAGE) % set.size()) {
                       work(std::span(set).subspan(at, GPUCRYPT_PAGE));
                   }
                   return pages * GPUCRYPT_PAGE;
               };
           });
}

/// libgcrypt's vector code for the other ciphers is like the kernel's. But before version 1.11 its
/// XTS does not use that code, and its CBC decryption, which is as much work, does.
auto cpu_cipher(Operation operation) {
    if (operation.cipher != CipherId::aes) {
        operation.op = Op::cbc_decrypt;
    }
    Bytes key(longest_key(operation));
    fill_with_noise(key, 1);
    return [cipher = Gcrypt(operation, key)](std::span<u8> page) {
        cipher.crypt({}, page, page.data());
    };
}

/// What the module does to a page.
auto copies() {
    return [cell = Bytes(GPUCRYPT_PAGE), input = Bytes(GPUCRYPT_PAGE)](std::span<u8> page) mutable {
        const bool vectors = gpucrypt_vectors_begin();
        for (std::size_t at = 0; at < page.size(); at += GPUCRYPT_ROW) {
            u8* row = &page[at];
            u64 sum = gpucrypt_copy_row(vectors, 0, &cell[at], row, row);
            sum = gpucrypt_copy_row(vectors, sum, &input[at], row, row);
            input[0] ^= gpucrypt_copy_row(vectors, sum, row, &cell[at], row);
        }
    };
}

}  // namespace

Forecast forecast_from(Operation operation, u32 sector_bytes, u32 threads, CpuCosts cpu,
                       Transport transport) {
    const double template_ns = operation.cipher == CipherId::aes
                                   ? 0
                                   : template_request_ns / sector_bytes + template_ns_per_byte;
    // For XTS, the kernel's SM4 uses vectors half as wide as libgcrypt's.
    const double cipher_ns = cpu.cipher_ns * (operation.cipher == CipherId::sm4 ? 2 : 1);
    const PathCost stock{cipher_ns + template_ns + stock_request_ns / sector_bytes};
    // The rows of a CBC sector take turns.
    const double turns = operation.op == Op::cbc_encrypt ? sector_bytes / GPUCRYPT_ROW : 1;
    const PathCost ahead{cpu.copies_ns + offloaded_request_ns / sector_bytes, transport.gbps,
                         turns * transport.round_trip_us * 1000 / stock.ns_per_byte,
                         stock.ns_per_byte};
    const double deep_gbps = threads * deep_bytes / ahead.ns_for(deep_bytes);
    return {operation,
            sector_bytes,
            threads / stock.ns_per_byte,
            std::min(deep_gbps, transport.gbps),
            everyday_gbps({{ahead}}, threads) / everyday_gbps({{stock}}, threads),
            stock,
            ahead};
}

Forecast forecast_for_cascade(const std::vector<Forecast>& layers, u32 threads) {
    Layers stock;
    Layers best;
    for (const Forecast& layer : layers) {
        stock.each.push_back(layer.stock);
        best.each.push_back(layer.everyday_ratio > 1 ? layer.ahead : layer.stock);
    }
    return {layers.at(0).operation, layers[0].sector_bytes, stock.deep_gbps(threads),
            std::min(best.deep_gbps(threads), best.most_gbps()),
            everyday_gbps(best, threads) / everyday_gbps(stock, threads)};
}

std::vector<Forecast> forecast(Engine& engine, u32 threads, double seconds) {
    std::vector<Operation> operations = {Op::xts_decrypt, Op::cbc_decrypt, Op::cbc_encrypt};
    for (const CipherId cipher : other_ciphers) {
        operations.emplace_back(Op::xts_decrypt, cipher);
    }
    const auto transports = measure_transport(engine, operations, threads, seconds);
    std::vector<Bytes> working_sets(threads, Bytes(working_bytes, 1));
    const double copies_ns = ns_per_byte(working_sets, seconds, copies);
    Gcrypt::start_like_the_kernel();

    std::vector<Forecast> forecasts;
    for (std::size_t i = 0; i < operations.size(); ++i) {
        const double cipher_ns =
            ns_per_byte(working_sets, seconds, [&] { return cpu_cipher(operations[i]); });
        for (const u32 sector_bytes : {4096, 512}) {
            forecasts.push_back(forecast_from(operations[i], sector_bytes, threads,
                                              {cipher_ns, copies_ns}, transports[i]));
        }
    }
    return forecasts;
}

}  // namespace gpucrypt::cli
