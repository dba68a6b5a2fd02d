/* The little of ONNX Runtime's C API that the ops use. Its Python wheel has no header.
 *
 * `OrtApi` is a table of functions that only ever grows at its end, so an entry's place in it is fixed. A test holds
 * these declarations to the official header.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { API_VERSION = 17, INVALID_ARGUMENT = 2, FLOAT32 = 1, UINT8 = 2, INT64 = 7 };

typedef struct OrtStatus *Status; /* NULL is success. */
typedef struct OrtValue OrtValue;
typedef struct OrtKernelInfo OrtKernelInfo;
typedef struct OrtKernelContext OrtKernelContext;
typedef struct OrtSessionOptions OrtSessionOptions;
typedef struct OrtCustomOpDomain OrtCustomOpDomain;
typedef struct OrtTensorTypeAndShapeInfo OrtTensorTypeAndShapeInfo;
typedef void (*Unused)(void);

typedef struct CustomOp CustomOp;

#define API_ENTRIES(X) \
    X(0, Status, CreateStatus, (int, const char *)) \
    X(26, Status, CreateCustomOpDomain, (const char *, OrtCustomOpDomain **)) \
    X(27, Status, CustomOpDomain_Add, (OrtCustomOpDomain *, const CustomOp *)) \
    X(28, Status, AddCustomOpDomain, (OrtSessionOptions *, OrtCustomOpDomain *)) \
    X(51, Status, GetTensorMutableData, (OrtValue *, void **)) \
    X(60, Status, GetTensorElementType, (const OrtTensorTypeAndShapeInfo *, int *)) \
    X(61, Status, GetDimensionsCount, (const OrtTensorTypeAndShapeInfo *, size_t *)) \
    X(62, Status, GetDimensions, (const OrtTensorTypeAndShapeInfo *, int64_t *, size_t)) \
    X(65, Status, GetTensorTypeAndShape, (const OrtValue *, OrtTensorTypeAndShapeInfo **)) \
    X(90, Status, KernelContext_GetInput, (const OrtKernelContext *, size_t, const OrtValue **)) \
    X(91, Status, KernelContext_GetOutput, (OrtKernelContext *, size_t, const int64_t *, size_t, OrtValue **)) \
    X(99, void, ReleaseTensorTypeAndShapeInfo, (OrtTensorTypeAndShapeInfo *)) \
    X(249, Status, KernelInfoGetConstantInput_tensor, (const OrtKernelInfo *, size_t, int *, const OrtValue **)) \
    X(274, Status, KernelContext_ParallelFor, \
      (const OrtKernelContext *, void (*)(void *, size_t), size_t, size_t, void *))

#define DECLARE_ENTRY(place, Result, name, parameters) \
    enum { place_of_##name = place }; \
    typedef Result(*type_of_##name) parameters;
API_ENTRIES(DECLARE_ENTRY)

typedef const Unused *Api;
#define ORT(api, name) ((type_of_##name)(api)[place_of_##name])

typedef struct {
    Api (*GetApi)(uint32_t version);
} ApiBase;

struct CustomOp {
    uint32_t version;
    Unused CreateKernel;
    const char *(*GetName)(const CustomOp *);
    const char *(*GetExecutionProviderType)(const CustomOp *);
    int (*GetInputType)(const CustomOp *, size_t);
    size_t (*GetInputTypeCount)(const CustomOp *);
    int (*GetOutputType)(const CustomOp *, size_t);
    size_t (*GetOutputTypeCount)(const CustomOp *);
    Unused KernelCompute;
    void (*KernelDestroy)(void *);
    int (*GetInputCharacteristic)(const CustomOp *, size_t);
    int (*GetOutputCharacteristic)(const CustomOp *, size_t);
    int (*GetInputMemoryType)(const CustomOp *, size_t);
    Unused for_variadic_ops[4];
    Status (*CreateKernelV2)(const CustomOp *, Api, const OrtKernelInfo *, void **);
    Status (*KernelComputeV2)(void *, OrtKernelContext *);
    Unused InferOutputShapeFn, GetStartVersion, GetEndVersion;
};
