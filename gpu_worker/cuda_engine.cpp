// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/cuda_engine.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdlib>
#include <vector>

#include "gpu_worker/support/text.h"

namespace gpucrypt {
namespace {

class CudaBinding : public Binding {
public:
    CudaBinding(int gpu, Variant<resident::Launch> kernel, u32 multiprocessors, const Arena& arena)
        : gpu_(gpu),
          kernel_(kernel),
          blocks_(min(multiprocessors, arena.geometry().ring_count * resident::blocks_per_ring)),
          registration_(cuda::pin(arena.bytes())),
          progress_(cuda::pinned_array<resident::Progress>(blocks_)),
          backlogs_(cuda::device_array<resident::Request>(std::size_t{blocks_} *
                                                          arena.geometry().ring_depth)),
          arena_on_device_(cuda::device_address(arena.bytes().data())),
          progress_on_device_(cuda::device_address(progress_.get())) {}

    std::span<resident::Progress> progress() override { return {progress_.get(), blocks_}; }
    std::span<resident::RingState> rings() override { return {states_.get(), GPUCRYPT_MAX_RINGS}; }

    void run(resident::Launch launch) override {
        const u32 rings = launch.geometry.ring_count;
        launch.arena = arena_on_device_;
        launch.progress = progress_on_device_;
        launch.backlogs = backlogs_.get();
        launch.rings = rings_.get();
        launch.grid = grid_.get();
        launch.blocks = min(blocks_, rings * resident::blocks_per_ring);
        const std::size_t state_bytes = rings * sizeof(resident::RingState);
        cuda::check(cudaSetDevice(gpu_), "select the GPU");
        if (!std::ranges::equal(known_states_, this->rings().first(rings))) {
            cuda::check(cudaMemcpyAsync(rings_.get(), states_.get(), state_bytes,
                                        cudaMemcpyHostToDevice, stream_.get()),
                        "start the rings afresh");
        }
        void* arguments[] = {&launch};
        cuda::check(
            cudaLaunchKernel(reinterpret_cast<const void*>(kernel_.kernel), launch.blocks,
                             kernel_.threads, arguments, kernel_.shared_bytes, stream_.get()),
            "launch the resident kernel");
        cuda::check(cudaMemcpyAsync(states_.get(), rings_.get(), state_bytes,
                                    cudaMemcpyDeviceToHost, stream_.get()),
                    "follow the rings");
        cuda::check(cudaEventRecord(finished_.get(), stream_.get()), "follow the resident kernel");
        cuda::check(cudaEventSynchronize(finished_.get()), "run the resident kernel");
        known_states_.assign(states_.get(), states_.get() + rings);
    }

private:
    int gpu_;
    Variant<resident::Launch> kernel_;
    u32 blocks_;
    std::vector<resident::RingState> known_states_;  ///< What the device has.
    cuda::Registration registration_;
    cuda::PinnedArray<resident::Progress> progress_;
    cuda::DeviceArray<resident::Request> backlogs_;
    cuda::PinnedArray<resident::RingState> states_ =
        cuda::pinned_array<resident::RingState>(GPUCRYPT_MAX_RINGS);
    cuda::DeviceArray<resident::RingState> rings_ =
        cuda::device_array<resident::RingState>(GPUCRYPT_MAX_RINGS);
    cuda::DeviceArray<resident::GridState> grid_ = cuda::device_array<resident::GridState>(1);
    cuda::Stream stream_ = cuda::make_stream();
    cuda::Event finished_ = cuda::make_event(cudaEventBlockingSync | cudaEventDisableTiming);
    u8* arena_on_device_;
    resident::Progress* progress_on_device_;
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
    return options.multiprocessors != 0 ? min(options.multiprocessors, all) : all;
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

/// The build rules them out, but for a GPU that it did not know, the driver compiles the kernel.
void refuse_spills(const Variant<resident::Launch>& kernel) {
    cudaFuncAttributes compiled{};
    cuda::check(cudaFuncGetAttributes(&compiled, reinterpret_cast<const void*>(kernel.kernel)),
                "examine its kernel");
    if (compiled.localSizeBytes != 0) {
        throw Unsuitable(fmt::format(
            "NVIDIA's driver compiled the kernel with {} bytes of spilled registers, which would "
            "put keys in video memory: rebuild gpucrypt with an nvcc that knows this GPU",
            compiled.localSizeBytes));
    }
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
    if (options.compact_tables || options.multiprocessors != 0) {
        device += fmt::format(" ({}{} SMs)", options.compact_tables ? "compact, " : "", usable);
    }
    return {.name = "cuda",
            .device = device,
            .uuid = cuda_uuid(gpu),
            .numa_node = numa_node_of(gpu),
            .max_rings = min(usable, GPUCRYPT_MAX_RINGS),
            .usual_rings = min(divide_up(usable, 2), most_useful_rings)};
}

class CudaEngine : public Engine {
public:
    CudaEngine(const EngineOptions& options, KernelLoader load)
        : options_(options), info_(open_gpu(options)), load_(load) {}

    [[nodiscard]] const EngineInfo& info() const override { return info_; }

    std::unique_ptr<Binding> bind(const Arena& arena) override {
        if (arena.geometry().ring_count > info_.max_rings) {
            fail("this GPU can serve {} rings at most: lower --rings", info_.max_rings);
        }
        cuda::check(cudaSetDevice(options_.gpu), "select the GPU");
        // A kernel's attributes go with the context.
        Variant<resident::Launch> kernel = load_(options_.compact_tables);
        refuse_spills(kernel);
        if (options_.least_shared_memory) {
            kernel.shared_bytes = least_shared_memory;
        }
        return std::make_unique<CudaBinding>(options_.gpu, kernel, multiprocessors_for(options_),
                                             arena);
    }

    void forget() override {
        cuda::check(cudaSetDevice(options_.gpu), "select the GPU");
        cuda::check(cudaDeviceReset(), "destroy its context");
    }

private:
    EngineOptions options_;
    EngineInfo info_;
    KernelLoader load_;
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

std::unique_ptr<Engine> make_cuda_engine(const EngineOptions& options, KernelLoader load) {
    return std::make_unique<CudaEngine>(options, load);
}

std::unique_ptr<Engine> make_cuda_engine(const EngineOptions& options) {
    return make_cuda_engine(options, resident::load_kernel);
}

}  // namespace gpucrypt
