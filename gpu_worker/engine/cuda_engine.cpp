// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/engine/cuda_engine.h"

#include <sys/prctl.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdlib>
#include <thread>

#include "crypto_provider/common/portable.h"
#include "ctr_xts_kernels/cuda_support.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt {
namespace {

using namespace std::chrono_literals;

class CudaLauncher : public Launcher {
public:
    CudaLauncher(int gpu, resident::Kernel kernel, u32 multiprocessors, const Arena& arena)
        : gpu_(gpu),
          kernel_(kernel),
          multiprocessors_(multiprocessors),
          registration_(cuda::pin(arena.bytes())),
          arena_on_device_(cuda::device_address(arena.bytes().data())) {
        report_[0] = {};
    }

    resident::Progress run(resident::Launch launch) override {
        const u32 blocks =
            min(multiprocessors_, launch.geometry.ring_count * launch.geometry.ring_depth);
        launch.arena = arena_on_device_;
        launch.before.entries = report_[0].progress.entries;
        launch.report = report_on_device_;
        launch.queue = queue_.get();
        launch.number = ++launches_;
        report_[0] = {};
        launch.groups = blocks * resident::groups_per_block;
        cuda::check(cudaSetDevice(gpu_), "select the GPU");
        void* arguments[] = {&launch};
        cuda::check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel_.function), blocks,
                                     resident::threads_per_block, arguments, kernel_.shared_bytes,
                                     stream_.get()),
                    "launch the resident kernel");
        cuda::check(cudaEventRecord(finished_.get(), stream_.get()), "follow the resident kernel");
        const Duration waited = launch.brief ? see_out(Duration(launch.life_ns)) : Duration::zero();
        cuda::check(cudaEventSynchronize(finished_.get()), "run the resident kernel");
        resident::Progress progress = report_[0].progress;
        if (launch.gives_way && waited > Duration(resident::shortest_turn_ns)) {
            progress.displaced_ns = std::max<u64>(progress.displaced_ns, waited.count());
        }
        return progress;
    }

private:
    /// Another program gets the GPU only while no launch of ours is queued, so the next cannot be
    /// sent early. And sleeping until this one has ended would leave the GPU idle while we wake.
    /// So this sleeps for most of the launch, ends it, and spins only for that end.
    /// Returns how long the launch had to wait for the GPU.
    Duration see_out(Duration life) {
        // A CPU, and above all a virtual one, wakes late from a longer nap.
        constexpr Duration longest_nap = 100us;
        constexpr Duration time_to_wake = 30us;
        ::prctl(PR_SET_TIMERSLACK, 1);
        resident::Report& report = report_[0];
        const auto is_running = [&] {
            return cudaEventQuery(finished_.get()) == cudaErrorNotReady;
        };
        const auto queued = Clock::now();
        Duration waited{};
        for (Duration ran{}; ran < life - 2 * time_to_wake;) {
            std::this_thread::sleep_for(std::min(life - time_to_wake - ran, longest_nap));
            // In this order, a delay of our own thread cannot count as the launch's.
            const auto now = Clock::now();
            ran = Duration(gpucrypt_load(&report.ran_ns));
            if (!is_running()) {
                return waited;
            }
            waited = now - queued - ran;
        }
        gpucrypt_store(&report.stopping, 1U);
        for (const auto end = Clock::now() + longest_nap; is_running() && Clock::now() < end;) {
        }
        return waited;
    }

    int gpu_;
    resident::Kernel kernel_;
    u32 multiprocessors_;
    u32 launches_ = 0;
    cuda::Registration registration_;
    cuda::PinnedArray<resident::Report> report_ = cuda::pinned_array<resident::Report>(1);
    cuda::DeviceArray<resident::Queue> queue_ = cuda::device_array<resident::Queue>(1);
    cuda::Stream stream_ = cuda::make_stream();
    cuda::Event finished_ = cuda::make_event(cudaEventBlockingSync | cudaEventDisableTiming);
    u8* arena_on_device_;
    resident::Report* report_on_device_ = cuda::device_address(report_.get());
};

int numa_node_of(int gpu) {
    std::string address(32, '\0');
    cuda::check(cudaDeviceGetPCIBusId(address.data(), static_cast<int>(address.size()), gpu),
                "find the GPU's address");
    address.resize(address.find('\0'));
    std::ranges::transform(address, address.begin(), [](u8 c) { return std::tolower(c); });
    return std::stoi(read_text("/sys/bus/pci/devices/" + address + "/numa_node").value_or("-1"));
}

int attribute_of(int gpu, cudaDeviceAttr attribute) {
    int value = 0;
    cuda::check(cudaDeviceGetAttribute(&value, attribute, gpu), "query the GPU");
    return value;
}

cudaDeviceProp properties_of(int gpu) {
    cudaDeviceProp properties{};
    cuda::check(cudaGetDeviceProperties(&properties, gpu), "query the GPU");
    return properties;
}

u32 multiprocessors_for(const EngineOptions& options) {
    const u32 all = attribute_of(options.gpu, cudaDevAttrMultiProcessorCount);
    // This many fill a PCIe 5 link. More would only repeat the work of expanding keys.
    constexpr u32 enough = 48;
    return min(options.multiprocessors != 0 ? options.multiprocessors : enough, all);
}

/// These queries need no context, so a GPU that is refused has not been taken from anyone.
void refuse_unsuitable(const EngineOptions& options) {
    const int gpu = options.gpu;
    if (attribute_of(gpu, cudaDevAttrHostRegisterSupported) == 0) {
        throw Unsuitable(fmt::format(
            "GPU {} cannot reach memory that a process has allocated (its driver does not support "
            "cudaHostRegister), which gpucrypt depends on: choose another with --gpu",
            gpu));
    }
    if (!options.allow_exclusive &&
        attribute_of(gpu, cudaDevAttrComputeMode) == cudaComputeModeExclusiveProcess) {
        throw Unsuitable(fmt::format(
            "GPU {} is in exclusive-process mode, so a worker would lock every other program out: "
            "choose another with --gpu, or pass --allow-exclusive",
            gpu));
    }
}

/// Loads the kernel on the current device, whose context then keeps its attributes.
resident::Kernel load(resident::Kernel kernel, bool compact) {
    const auto* function = reinterpret_cast<const void*>(kernel.function);
    cudaFuncAttributes compiled{};
    cuda::check(cudaFuncGetAttributes(&compiled, function),
                "load its kernel (it needs a Turing GPU or a later one, and a build whose "
                "GPUCRYPT_ARCHITECTURES covers that GPU)");
    // The build rules spills out, but for a GPU that it did not know, the driver compiles the
    // kernel.
    if (compiled.localSizeBytes != 0) {
        throw Unsuitable(fmt::format(
            "NVIDIA's driver compiled the kernel with {} bytes of spilled registers, which would "
            "put keys in video memory: rebuild gpucrypt with an nvcc that knows this GPU",
            compiled.localSizeBytes));
    }
    kernel.shared_bytes = min(kernel.shared_bytes,
                              compact ? resident::least_shared_memory
                                      : cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
    cuda::check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     static_cast<int>(kernel.shared_bytes)),
                "reserve shared memory for its kernel");
    return kernel;
}

EngineInfo open_gpu(const EngineOptions& options) {
    const int gpu = options.gpu;
    if (const std::string obstacle = cuda_obstacle(gpu); !obstacle.empty()) {
        throw std::runtime_error(obstacle);
    }
    refuse_unsuitable(options);
    const int mode = attribute_of(gpu, cudaDevAttrComputeMode);
    const cudaError_t status = cudaSetDevice(gpu);
    if (status != cudaSuccess && mode != cudaComputeModeDefault) {
        fail("GPU {} is in {}: choose another with --gpu, or run 'nvidia-smi -c DEFAULT'", gpu,
             mode == cudaComputeModeProhibited ? "prohibited mode"
                                               : "exclusive mode, and another process has it");
    }
    cuda::check(status, "open the GPU");
    const cudaDeviceProp properties = properties_of(gpu);
    const u32 usable = multiprocessors_for(options);
    std::string device = properties.name;
    if (options.compact || options.multiprocessors != 0) {
        device += fmt::format(" ({}{} SMs)", options.compact ? "compact, " : "", usable);
    }
    return {
        .name = "cuda", .device = device, .uuid = cuda_uuid(gpu), .numa_node = numa_node_of(gpu)};
}

class CudaEngine : public Engine {
public:
    CudaEngine(const EngineOptions& options, resident::Kernel kernel)
        : options_(options), info_(open_gpu(options)), kernel_(kernel) {}

    [[nodiscard]] const EngineInfo& info() const override { return info_; }

    std::unique_ptr<Launcher> launcher_for(const Arena& arena) override {
        cuda::check(cudaSetDevice(options_.gpu), "select the GPU");
        return std::make_unique<CudaLauncher>(options_.gpu, load(kernel_, options_.compact),
                                              multiprocessors_for(options_), arena);
    }

    void forget() override {
        cuda::check(cudaSetDevice(options_.gpu), "select the GPU");
        cuda::check(cudaDeviceReset(), "destroy its context");
    }

private:
    EngineOptions options_;
    EngineInfo info_;
    resident::Kernel kernel_;
};

}  // namespace

std::string cuda_obstacle(int gpu) {
    // CUDA's own order is fastest first. Every program must mean the same card by a number.
    ::setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0);
    int driver = 0;
    int count = 0;
    cudaDriverGetVersion(&driver);
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (driver == 0) {
        return "no NVIDIA driver was found: install one, or use '--engine emulated' for a test";
    }
    if (status == cudaErrorInsufficientDriver) {
        return fmt::format(
            "NVIDIA's driver offers CUDA {0}, and this build needs {1}: upgrade it (CUDA 12 takes "
            "driver 525 or later, CUDA 13 takes 580), or rebuild with CUDA {0}'s nvcc",
            driver / 1000, CUDART_VERSION / 1000);
    }
    if (status != cudaSuccess) {
        return fmt::format("no GPU is usable ({}): see what 'nvidia-smi' says",
                           cudaGetErrorString(status));
    }
    if (gpu < 0 || gpu >= count) {
        return fmt::format("there is no GPU {}: --gpu takes 0 to {} here", gpu, count - 1);
    }
    return {};
}

std::string cuda_uuid(int gpu) {
    const std::string hex = to_hex(std::bit_cast<std::array<u8, 16>>(properties_of(gpu).uuid));
    return fmt::format("GPU-{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4),
                       hex.substr(16, 4), hex.substr(20));
}

std::unique_ptr<Engine> make_cuda_engine(const EngineOptions& options, resident::Kernel kernel) {
    return std::make_unique<CudaEngine>(options, kernel);
}

std::unique_ptr<Engine> make_cuda_engine(const EngineOptions& options) {
    return make_cuda_engine(options, resident::shipped_kernel());
}

}  // namespace gpucrypt
