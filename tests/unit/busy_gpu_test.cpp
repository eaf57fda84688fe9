// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A GPU that cannot be opened. The linker puts these answers in the place of CUDA's, since a test
// must not change a real GPU's compute mode.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "gpu_worker/engine/engine.h"

namespace {

int compute_mode = cudaComputeModeDefault;
int host_register = 1;
int driver_version = CUDART_VERSION;
int opened = 0;
std::string order_when_counted;

cudaError_t answer(int* place, int value) {
    *place = value;
    return cudaSuccess;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern "C" {
cudaError_t __wrap_cudaDriverGetVersion(int* version) { return answer(version, driver_version); }
cudaError_t __wrap_cudaGetDeviceCount(int* count) {
    const char* order = std::getenv("CUDA_DEVICE_ORDER");
    order_when_counted = order != nullptr ? order : "";
    return driver_version < CUDART_VERSION ? cudaErrorInsufficientDriver : answer(count, 1);
}
cudaError_t __wrap_cudaSetDevice(int /*gpu*/) {
    ++opened;
    return cudaErrorDevicesUnavailable;
}
cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*gpu*/) {
    return answer(value, attribute == cudaDevAttrComputeMode ? compute_mode : host_register);
}
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

namespace gpucrypt {
namespace {

void expect_refusal(int mode, const char* cause) {
    compute_mode = mode;
    EXPECT_THAT([] { make_cuda_engine({}); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(cause)));
}

TEST(BusyGpu, NamesExclusiveMode) {
    expect_refusal(cudaComputeModeExclusiveProcess, "exclusive mode, and another process has it");
}

TEST(BusyGpu, NamesProhibitedMode) { expect_refusal(cudaComputeModeProhibited, "prohibited mode"); }

TEST(BusyGpu, BlamesNoModeThatIsNotSet) { expect_refusal(cudaComputeModeDefault, "open the GPU"); }

void expect_unsuitable(const char* cause) {
    opened = 0;
    EXPECT_THAT([] { make_cuda_engine({.allow_exclusive = false}); },
                testing::ThrowsMessage<Unsuitable>(testing::HasSubstr(cause)));
    EXPECT_EQ(opened, 0);
}

TEST(UnsuitableGpu, InExclusiveModeIsRefusedBeforeItIsTaken) {
    compute_mode = cudaComputeModeExclusiveProcess;
    expect_unsuitable("--allow-exclusive");
}

TEST(UnsuitableGpu, ThatCannotRegisterHostMemoryIsRefusedForGood) {
    host_register = 0;
    expect_unsuitable("cudaHostRegister");
    host_register = 1;
}

TEST(Driver, ThatIsTooOldIsToldWhatIsNeeded) {
    driver_version = CUDART_VERSION - 1000;
    EXPECT_THAT(cuda_obstacle(0), testing::HasSubstr("CUDA 13 takes 580"));
    driver_version = CUDART_VERSION;
}

TEST(Driver, NumbersGpusAsNvidiaSmiDoes) {
    ::unsetenv("CUDA_DEVICE_ORDER");
    cuda_obstacle(0);
    EXPECT_EQ(order_when_counted, "PCI_BUS_ID");
}

}  // namespace
}  // namespace gpucrypt
