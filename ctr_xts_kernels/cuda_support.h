// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Owners for CUDA's resources, and its errors as exceptions.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <span>
#include <stdexcept>
#include <string>

namespace gpucrypt::cuda {

inline void check(cudaError_t status, const char* action) {
    if (status != cudaSuccess) {
        throw std::runtime_error(std::string("CUDA could not ") + action + ": " +
                                 cudaGetErrorString(status));
    }
}

template <auto Release>
struct Releaser {
    void operator()(auto* resource) const { Release(resource); }
};

template <class T>
using DeviceArray = std::unique_ptr<T[], Releaser<cudaFree>>;
template <class T>
using PinnedArray = std::unique_ptr<T[], Releaser<cudaFreeHost>>;
using Stream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;
using Registration = std::unique_ptr<void, Releaser<cudaHostUnregister>>;

template <class T>
DeviceArray<T> device_array(std::size_t count) {
    T* memory = nullptr;
    check(cudaMalloc(&memory, count * sizeof(T)), "allocate device memory");
    DeviceArray<T> array(memory);
    check(cudaMemset(memory, 0, count * sizeof(T)), "clear device memory");
    check(cudaDeviceSynchronize(), "clear device memory");
    return array;
}

template <class T>
DeviceArray<T> upload(std::span<const T> values) {
    auto array = device_array<T>(values.size());
    check(cudaMemcpy(array.get(), values.data(), values.size_bytes(), cudaMemcpyHostToDevice),
          "copy to the device");
    return array;
}

template <class T>
PinnedArray<T> pinned_array(std::size_t count) {
    T* memory = nullptr;
    check(cudaHostAlloc(&memory, count * sizeof(T), cudaHostAllocMapped), "pin host memory");
    return PinnedArray<T>(memory);
}

inline Registration pin(std::span<unsigned char> memory) {
    check(cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterMapped),
          "pin host memory");
    return Registration(memory.data());
}

template <class T>
T* device_address(T* host) {
    void* address = nullptr;
    check(cudaHostGetDevicePointer(&address, host, 0), "map host memory");
    return static_cast<T*>(address);
}

inline Stream make_stream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return Stream(stream);
}

inline Event make_event(unsigned flags = cudaEventDefault) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, flags), "create an event");
    return Event(event);
}

/// An attribute of the current device.
inline unsigned attribute(cudaDeviceAttr which) {
    int device = 0;
    int value = 0;
    check(cudaGetDevice(&device), "find the device");
    check(cudaDeviceGetAttribute(&value, which, device), "query the device");
    return static_cast<unsigned>(value);
}

}  // namespace gpucrypt::cuda
